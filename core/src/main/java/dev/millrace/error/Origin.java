package dev.millrace.error;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.StringJoiner;

/// Where an element came from.
///
/// @param file the file's path, or empty for an element that was made in memory
/// @param record the element's place in its file or in-memory source, counted from 0
/// @param line the line on which it starts, counted from 1, in a text file
/// @param offset the byte at which its frame starts, after any decompression
public record Origin(
    Optional<String> file, OptionalLong record, OptionalLong line, OptionalLong offset) {
  /// Returns the origin of a whole file.
  public static Origin ofFile(String file) {
    return new Origin(
        Optional.of(file), OptionalLong.empty(), OptionalLong.empty(), OptionalLong.empty());
  }

  /// Returns the origin of a record in a binary file.
  public static Origin ofRecord(String file, long record, long offset) {
    return new Origin(
        Optional.of(file), OptionalLong.of(record), OptionalLong.empty(), OptionalLong.of(offset));
  }

  /// Returns the origin of a line in a text file.
  public static Origin ofLine(String file, long line) {
    return new Origin(
        Optional.of(file), OptionalLong.empty(), OptionalLong.of(line), OptionalLong.empty());
  }

  /// Returns the origin of a row of a file whose rows have no offset.
  public static Origin ofRow(String file, long row) {
    return new Origin(
        Optional.of(file), OptionalLong.of(row), OptionalLong.empty(), OptionalLong.empty());
  }

  /// Returns the origin of an element that was made in memory.
  public static Origin ofElement(long index) {
    return new Origin(
        Optional.empty(), OptionalLong.of(index), OptionalLong.empty(), OptionalLong.empty());
  }

  @Override
  public String toString() {
    var text = new StringJoiner(", ");
    file.ifPresent(text::add);
    record.ifPresent(n -> text.add((file.isPresent() ? "record " : "element ") + n));
    line.ifPresent(n -> text.add("line " + n));
    offset.ifPresent(n -> text.add("offset " + n));
    return text.toString();
  }
}
