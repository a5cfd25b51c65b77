package dev.millrace.format.npy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.Table;
import dev.millrace.storage.DataFile;
import java.util.List;

/// Recognises `.npy` files by their magic number.
public final class NpyFormat implements Format {
  /// Called by the service loader.
  public NpyFormat() {}

  @Override
  public String name() {
    return "npy";
  }

  @Override
  public Match match(DataFile file, byte[] head) {
    return new String(head, ISO_8859_1).startsWith(NpyHeader.MAGIC) ? Match.CERTAIN : Match.NONE;
  }

  @Override
  public boolean hasUsualName(DataFile file) {
    return file.name().matches("(?i).*\\.npy");
  }

  @Override
  public List<String> usualLabels() {
    return List.of("label", "labels", "y", "target", "targets");
  }

  @Override
  public Table open(FileSet files) {
    return new NpyTable(files.files());
  }
}
