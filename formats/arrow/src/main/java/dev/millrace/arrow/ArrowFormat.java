package dev.millrace.arrow;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.Selection;
import dev.millrace.format.Table;
import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.Optional;

/// Reads Arrow files and streams, which Feather and Hugging Face's `datasets` write too. With this
/// module present, a `Loader` and every command do so unasked.
public final class ArrowFormat implements Format {
  /// Called by the service loader.
  public ArrowFormat() {}

  @Override
  public String name() {
    return "arrow";
  }

  @Override
  public Match match(DataFile file, byte[] head) {
    String start = new String(head, ISO_8859_1);
    if (start.startsWith(Messages.MAGIC) || start.startsWith(Messages.OLD_FEATHER)) {
      return Match.CERTAIN;
    }
    // A stream starts with a mark, a length, and the offset of its first table.
    return start.matches("(?s)\u00ff{4}...\0.\0\0\0.*") || hasUsualName(file)
        ? Match.LIKELY
        : Match.NONE;
  }

  @Override
  public boolean hasUsualName(DataFile file) {
    return file.name().matches("(?i).*\\.(arrows?|feather|ipc)");
  }

  @Override
  public Optional<FileSet> list(String path, ReadSettings settings, Selection selection) {
    return SavedDataset.files(path, selection.split())
        .map(files -> new FileSet(this, List.of(path), files, settings));
  }

  @Override
  public Table open(FileSet files) {
    files.warnOfLostPartitions();
    return new ArrowTable(files.files());
  }
}
