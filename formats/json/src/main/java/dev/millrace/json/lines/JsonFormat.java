package dev.millrace.json.lines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.codec.bytes.Content;
import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.Table;
import dev.millrace.storage.DataFile;
import java.util.Locale;
import java.util.regex.Pattern;

/// Recognises JSON Lines by its start. It also takes other JSON, so that the reader can say what is
/// wrong with it.
public final class JsonFormat implements Format {
  private static final Pattern START =
      Pattern.compile("(\u00ef\u00bb\u00bf)?\\s*+(\\[\\s*+)?\\{\\s*+(\"[^\"]*+(\"\\s*+:|\\z)|})");
  private static final Pattern TWO_LINES =
      Pattern.compile("(\u00ef\u00bb\u00bf)?\\s*+\\{[^\\n]*+(?<=}|}\\r)\\n\\s*+\\{");

  /// So much of a `.json` file is searched for a second line.
  private static final int SEARCHED_BYTES = 1 << 20;

  /// Called by the service loader.
  public JsonFormat() {}

  @Override
  public String name() {
    return "jsonl";
  }

  /// A `.json` file beside other data is passed over as a note, unless it certainly is JSON Lines
  /// too.
  @Override
  public Match match(DataFile file, byte[] head) {
    if (!START.matcher(new String(head, ISO_8859_1)).lookingAt()) {
      return hasUsualName(file) ? Match.LIKELY : Match.NONE;
    }
    boolean certain =
        file.name().toLowerCase(Locale.ROOT).endsWith(".json")
            && TWO_LINES
                .matcher(new String(Content.headIfReadable(file, SEARCHED_BYTES), ISO_8859_1))
                .lookingAt();
    return certain ? Match.CERTAIN : Match.LIKELY;
  }

  @Override
  public boolean hasUsualName(DataFile file) {
    return file.name()
        .matches("(?i).*\\.(jsonl?|ndjson)(\\.(gz|zstd?|snappy|lz4|bz2|xz|deflate))?");
  }

  @Override
  public Table open(FileSet files) {
    files.warnOfLostPartitions();
    return new JsonTable(files, false);
  }
}
