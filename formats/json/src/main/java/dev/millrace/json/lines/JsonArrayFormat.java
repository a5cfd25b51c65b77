package dev.millrace.json.lines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.Table;
import dev.millrace.storage.DataFile;
import java.util.regex.Pattern;

/// Recognises a file that is one JSON array of objects.
public final class JsonArrayFormat implements Format {
  private static final Pattern START =
      Pattern.compile(
          "(\u00ef\u00bb\u00bf)?\\s*+\\[\\s*+(\\{\\s*+(\"[^\"]*+(\"\\s*+:|\\z)|})|]\\s*+\\z)");

  /// Called by the service loader.
  public JsonArrayFormat() {}

  @Override
  public String name() {
    return "json";
  }

  @Override
  public Match match(DataFile file, byte[] head) {
    return START.matcher(new String(head, ISO_8859_1)).lookingAt() ? Match.CERTAIN : Match.NONE;
  }

  @Override
  public boolean hasUsualName(DataFile file) {
    return file.name().matches("(?i).*\\.json(\\.(gz|zstd?|snappy|lz4|bz2|xz|deflate))?");
  }

  @Override
  public Table open(FileSet files) {
    files.warnOfLostPartitions();
    return new JsonTable(files, true);
  }
}
