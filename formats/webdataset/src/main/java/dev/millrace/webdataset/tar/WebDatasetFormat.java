package dev.millrace.webdataset.tar;

import dev.millrace.codec.bytes.Content;
import dev.millrace.codec.bytes.Frames;
import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.storage.DataFile;
import java.util.List;

/// Recognises tar files by the checksum of their first header.
public final class WebDatasetFormat implements Format {
  /// Called by the service loader.
  public WebDatasetFormat() {}

  @Override
  public String name() {
    return "webdataset";
  }

  @Override
  public Match match(DataFile file, byte[] head) {
    boolean valid = head.length >= TarHeader.BYTES && TarHeader.parse(head, 0) != null;
    // A tar file is full of zeros, which could pass for damaged TFRecord.
    return valid || (hasUsualName(file) && Content.isBinary(head) && !Frames.startsWithHeader(head))
        ? Match.CERTAIN
        : hasUsualName(file) ? Match.LIKELY : Match.NONE;
  }

  @Override
  public boolean hasUsualName(DataFile file) {
    return file.name().matches("(?i).*\\.(tgz|tar(\\.\\w+)?)");
  }

  @Override
  public TarTable open(FileSet files) {
    files.warnOfLostPartitions();
    return new TarTable(files);
  }

  @Override
  public List<String> usualLabels() {
    return TarTable.LABELS;
  }

  @Override
  public boolean hasFilesAsColumns() {
    return true;
  }
}
