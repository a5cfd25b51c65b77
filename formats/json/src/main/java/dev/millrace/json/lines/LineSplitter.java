package dev.millrace.json.lines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.codec.bytes.Encodings;
import dev.millrace.codec.bytes.ReadBuffer;
import dev.millrace.error.DamagedStreamException;
import dev.millrace.format.files.FilesPlan;
import dev.millrace.format.records.LineRecords;
import dev.millrace.format.records.RecordLimit;
import dev.millrace.format.records.RecordSplitter;
import dev.millrace.format.records.Records;
import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/// Cuts one file into its lines that are not blank.
record LineSplitter(DataFile file, RecordLimit limit) implements RecordSplitter<Line> {
  /// So much of a file's start decides whether it is one JSON document.
  private static final int HEAD = 64 << 10;

  private static final Pattern ARRAY =
      Pattern.compile("\\s*+\\[(?:[^\\n\\r]*+\\s*+\\z|[^\\n\\r]*+(?<![\\]]))");
  private static final Pattern SPREAD_OBJECT = Pattern.compile("\\s*+\\{[ \\t]*+[\\n\\r]\\s*+\"");

  static FilesPlan<Line> plan(List<DataFile> files, RecordLimit limit) {
    return FilesPlan.ofLines(files, "read JSON Lines", file -> new LineSplitter(file, limit));
  }

  @Override
  public String identity() {
    return "JSON Lines";
  }

  @Override
  public ReadBuffer open(long offset) throws IOException {
    ReadBuffer buffer = Encodings.open(file, UTF_8, offset);
    try {
      if (offset == 0) {
        refuseDocument(buffer);
      }
      return buffer;
    } catch (IOException | RuntimeException e) {
      buffer.close();
      throw e;
    }
  }

  private void refuseDocument(ReadBuffer buffer) throws IOException {
    if (!buffer.fill(1)) {
      return;
    }
    byte[] head = buffer.copy(0, Math.min(HEAD, buffer.available()));
    String text = new String(head, ISO_8859_1);
    Optional<Charset> encoding = Encodings.certain(head).filter(found -> !found.equals(UTF_8));
    if (encoding.isPresent()) {
      throw new DamagedStreamException(
          "the file is in " + encoding.get() + ", but JSON Lines must be in UTF-8");
    }
    if (ARRAY.matcher(text).lookingAt()) {
      throw new DamagedStreamException(
          "the file is a single JSON array, and not JSON Lines. A Loader and the commands read it as the format json, apart from any JSON Lines");
    }
    if (SPREAD_OBJECT.matcher(text).lookingAt()) {
      throw new DamagedStreamException(
          "the file's first object is spread over several lines, so it is not JSON Lines. Write one object on each line, as jq -c . does");
    }
  }

  @Override
  public Records<Line> over(ReadBuffer buffer, long line) {
    Map<String, String> folders = file.partitions();
    return new LineRecords<>(buffer, Math.max(1, line), null, limit) {
      @Override
      protected void accept(byte[] text, long number, long offset, Sink<Line> sink) {
        // Files that were joined may each have begun with a byte order mark.
        boolean marked =
            text.length >= 3
                && text[0] == (byte) 0xef
                && text[1] == (byte) 0xbb
                && text[2] == (byte) 0xbf;
        byte[] plain = marked ? Arrays.copyOfRange(text, 3, text.length) : text;
        if (!isBlank(plain)) {
          sink.add(new Line(plain, folders, "line"), number, offset);
        }
      }
    };
  }

  /// DOS programs end a file with Ctrl-Z.
  private static boolean isBlank(byte[] text) {
    for (byte b : text) {
      if (b != ' ' && b != '\t' && b != 0x1a) {
        return false;
      }
    }
    return true;
  }
}
