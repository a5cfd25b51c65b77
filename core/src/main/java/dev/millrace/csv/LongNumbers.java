package dev.millrace.csv;

import ch.randelshofer.fastdoubleparser.JavaDoubleParser;
import ch.randelshofer.fastdoubleparser.JavaFloatParser;

/// Reads fractions with many digits or an exponent, as pandas and NumPy write them, straight from a
/// row's bytes.
final class LongNumbers {
  private LongNumbers() {}

  /// Stores the number in `text[from, to)`, and returns `to`. Returns -1 for any other cell, and if
  /// `array` does not hold floats or doubles.
  static int store(byte[] text, int from, int to, Object array, int index, boolean inferred) {
    int first = text[from] == '-' ? from + 1 : from;
    int point = afterDigits(text, first, to);
    if (point == first || point == to || (inferred && point > first + 1 && text[first] == '0')) {
      return -1;
    }
    int end = text[point] == '.' ? afterDigits(text, point + 1, to) : point;
    if (end + 1 < to && (text[end] == 'e' || text[end] == 'E')) {
      int exponent = text[end + 1] == '-' || text[end + 1] == '+' ? end + 2 : end + 1;
      end = exponent < to ? afterDigits(text, exponent, to) : end;
    }
    if (end != to) {
      return -1;
    }
    if (array instanceof float[] floats) {
      floats[index] = JavaFloatParser.parseFloat(text, from, to - from);
      return Float.isFinite(floats[index]) ? to : -1;
    }
    if (array instanceof double[] doubles) {
      doubles[index] = JavaDoubleParser.parseDouble(text, from, to - from);
      return Double.isFinite(doubles[index]) ? to : -1;
    }
    return -1;
  }

  private static int afterDigits(byte[] text, int from, int to) {
    int at = from;
    while (at < to && text[at] >= '0' && text[at] <= '9') {
      at++;
    }
    return at;
  }
}
