package dev.millrace.format.npy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.error.DataException;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// The type of one value in an `.npy` file.
///
/// @param letter NumPy's for its kind
/// @param unit that of a time, or empty
public record NpyType(char letter, int bytes, boolean isBigEndian, String unit) {
  private static final Pattern FORM =
      Pattern.compile("([<>|=])([biufSUVMm])(\\d{1,8})(?:\\[(D|s|ms|us|ns)])?");
  private static final List<String> UNITS = List.of("s", "ms", "us", "ns");

  static NpyType of(String description) {
    Matcher parts = FORM.matcher(description);
    if (parts.matches()) {
      char letter = parts.group(2).charAt(0);
      var type =
          new NpyType(
              letter,
              Integer.parseInt(parts.group(3)) * (letter == 'U' ? Integer.BYTES : 1),
              parts.group(1).equals(">"),
              requireNonNullElse(parts.group(4), ""));
      if (type.isKnown()) {
        return type;
      }
    }
    throw new DataException(
        description.equals("|O")
            ? "it holds pickled Python objects, which Millrace never loads; save arrays of numbers or of text"
            : "its values are '" + description + "', which Millrace does not read");
  }

  private boolean isKnown() {
    return switch (letter) {
      case 'b' -> bytes == 1;
      case 'i', 'u' -> Integer.bitCount(bytes) == 1 && bytes <= Long.BYTES;
      case 'f' -> Integer.bitCount(bytes) == 1 && bytes > 1 && bytes <= Long.BYTES;
      case 'M' -> bytes == Long.BYTES && !unit.isEmpty();
      case 'm' -> bytes == Long.BYTES && UNITS.contains(unit);
      default -> bytes > 0;
    };
  }

  public ColumnType inColumns() {
    return switch (letter) {
      case 'b' -> ColumnType.of(Kind.BOOL);
      case 'i', 'u', 'f' ->
          ColumnType.of(
              Kind.valueOf(
                  (letter == 'i' ? "INT" : letter == 'u' ? "UINT" : "FLOAT") + bytes * Byte.SIZE));
      case 'U' -> ColumnType.of(Kind.TEXT);
      case 'M', 'm' ->
          unit.equals("D")
              ? ColumnType.of(Kind.DATE)
              : ColumnType.time(
                  letter == 'M' ? Kind.TIMESTAMP : Kind.DURATION, 3 * UNITS.indexOf(unit), "");
      default -> ColumnType.of(Kind.BINARY);
    };
  }

  /// Decodes values that lie end to end. It may change their bytes.
  Column decode(byte[] stored) {
    int count = stored.length / bytes;
    if (letter == 'S' || letter == 'U' || letter == 'V') {
      return strings(stored, count);
    }
    for (int at = 0; isBigEndian && at < stored.length; at += bytes) {
      for (int low = at, high = at + bytes - 1; low < high; low++, high--) {
        byte kept = stored[low];
        stored[low] = stored[high];
        stored[high] = kept;
      }
    }
    if (letter != 'M' && letter != 'm') {
      return Column.ofLittleEndian(inColumns(), count, stored, 0);
    }
    var times = new ColumnBuilder(inColumns(), count);
    ByteBuffer ticks = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN);
    for (int row = 0; row < count; row++) {
      long value = ticks.getLong();
      if (value == Long.MIN_VALUE) { // NaT
        times.setNull(row);
      } else if (!times.setLong(row, value)) {
        throw new DataException("the day " + value + " is out of range");
      }
    }
    return times.build(count);
  }

  /// Text is padded with zeros.
  private Column strings(byte[] stored, int count) {
    var strings = new ColumnBuilder(inColumns(), count);
    int step = letter == 'U' ? Integer.BYTES : 1;
    for (int row = 0, from = 0; row < count; row++, from += bytes) {
      int length = bytes;
      while (letter != 'V' && length > 0 && stored[from + length - 1] == 0) {
        length--;
      }
      byte[] own =
          letter == 'U'
              ? new String(
                      stored,
                      from,
                      Math.ceilDiv(length, step) * step,
                      isBigEndian ? StandardCharsets.UTF_32BE : StandardCharsets.UTF_32LE)
                  .getBytes(UTF_8)
              : Arrays.copyOfRange(stored, from, from + length);
      strings.setBytes(row, own, 0, own.length);
    }
    return strings.build(count);
  }
}
