package dev.millrace.json.lines;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.codec.bytes.Encodings;
import dev.millrace.codec.bytes.ReadBuffer;
import dev.millrace.error.DamagedStreamException;
import dev.millrace.format.files.FilesPlan;
import dev.millrace.format.records.RecordLimit;
import dev.millrace.format.records.RecordSplitter;
import dev.millrace.format.records.Records;
import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/// Cuts a JSON array into its elements, as a stream. It follows only strings and brackets: each
/// element is checked when it is parsed.
record ArraySplitter(DataFile file, RecordLimit limit) implements RecordSplitter<Line> {
  static FilesPlan<Line> plan(List<DataFile> files, RecordLimit limit) {
    Function<DataFile, RecordSplitter<Line>> splitters = file -> new ArraySplitter(file, limit);
    return FilesPlan.ofRecords(files, "read JSON array", splitters, splitters);
  }

  @Override
  public String identity() {
    return "JSON array";
  }

  /// At the file's start, it passes the opening bracket.
  @Override
  public ReadBuffer open(long offset) throws IOException {
    ReadBuffer buffer = Encodings.open(file, UTF_8, offset);
    try {
      if (offset == 0) {
        if (!skipSpaces(buffer)) {
          throw new DamagedStreamException(
              "the file is empty; an array with no rows is written []");
        }
        if (buffer.bytes[buffer.position] != '[') {
          throw new DamagedStreamException(
              "the file does not start as a JSON array in UTF-8 does; give arrays and JSON Lines one at a time");
        }
        buffer.position++;
      }
      return buffer;
    } catch (IOException | RuntimeException e) {
      buffer.close();
      throw e;
    }
  }

  /// Returns whether anything follows them.
  private static boolean skipSpaces(ReadBuffer buffer) throws IOException {
    while (buffer.fill(1) && isSpace(buffer.bytes[buffer.position])) {
      buffer.position++;
    }
    return buffer.available() > 0;
  }

  /// DOS programs end a file with Ctrl-Z.
  private static boolean isSpace(byte each) {
    return each == ' ' || each == '\n' || each == '\r' || each == '\t' || each == 0x1a;
  }

  @Override
  public Records<Line> over(ReadBuffer buffer, long record) {
    return new Elements(buffer, record, file, limit);
  }

  /// Between two calls, the buffer stands after the opening bracket or a comma.
  private static final class Elements extends Records<Line> {
    private final DataFile file;
    private final Map<String, String> folders;
    private final RecordLimit limit;

    // How far the present element has been scanned.
    private int scanned;
    private int depth;
    private boolean inString;

    Elements(ReadBuffer buffer, long record, DataFile file, RecordLimit limit) {
      super(buffer, record);
      this.file = file;
      this.folders = file.partitions();
      this.limit = limit;
    }

    @Override
    public boolean read(Sink<Line> sink) throws IOException {

      while (!sink.isFull() && buffer.offset() < stop) {
        boolean isWhole = scan();
        if (isWhole && scanned <= limit.bytes()) {
          if (!accept(sink)) {
            return false;
          }
        } else if (sink.hasAny()) {
          return true;
        } else if (scanned > limit.bytes()) {
          throw new DamagedStreamException(
              "element "
                  + record
                  + " of the array is longer than "
                  + limit
                  + ", or one of its quotes or brackets is not closed");
        } else if (buffer.remaining() == 0 && buffer.offset() < file.stat().size()) {
          return false; // The buffer holds only some elements, which an index has found.
        } else if (!buffer.fill(buffer.available() + 1)) {
          throw new DamagedStreamException(
              "the array is not closed: the file is cut short, or a quote or a bracket of element "
                  + record
                  + " is not closed");
        }
      }
      return true;
    }

    /// Moves on to the comma or the bracket that ends the element, and returns whether that is in
    /// the buffer.
    private boolean scan() {
      byte[] bytes = buffer.bytes;
      int at = buffer.position + scanned;
      for (; at < buffer.limit; at++) {
        byte each = bytes[at];
        if (inString) {
          inString = each != '"';
          at += each == '\\' ? 1 : 0;
        } else if (depth <= 0 && (each == ',' || each == ']')) {
          break;
        } else {
          inString = each == '"';
          depth += each == '{' || each == '[' ? 1 : each == '}' || each == ']' ? -1 : 0;
        }
      }
      scanned = at - buffer.position;
      return at < buffer.limit;
    }

    /// Takes the element that has been scanned, and returns false after the last.
    private boolean accept(Sink<Line> sink) throws IOException {
      boolean isLast = buffer.bytes[buffer.position + scanned] == ']';
      int start = 0;
      while (start < scanned && isSpace(buffer.bytes[buffer.position + start])) {
        start++;
      }
      // The array may be empty, or have a comma after its last element.
      if (start < scanned || !isLast) {
        sink.add(
            new Line(buffer.copy(start, scanned - start), folders, "element"),
            record++,
            buffer.offset());
      }
      buffer.position += scanned + 1;
      scanned = 0;
      depth = 0;
      if (isLast && skipSpaces(buffer)) {
        throw new DamagedStreamException(
            "more follows the end of the array; give each array a file of its own");
      }
      return !isLast;
    }
  }
}
