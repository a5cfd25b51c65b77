package dev.millrace.train.metric;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.DoubleStream;

/// Sums by number, of which few may be used. Those of several workers add up to those of all their
/// rows.
public final class Sums {
  private static final int PAGE_BITS = 9;
  private static final int PAGE = 1 << PAGE_BITS;

  /// No scorer uses more, so a damaged checkpoint cannot ask for more.
  private static final int MOST = 1 << 26;

  /// Takes one sum that is not zero.
  interface Visitor {
    void visit(int index, double sum);
  }

  private double[][] pages = {};

  public void add(int index, double value) {
    int number = index >> PAGE_BITS;
    if (number >= pages.length) {
      int known = pages.length;
      pages = Arrays.copyOf(pages, Math.max(number + 1, 2 * known));
      Arrays.fill(pages, known, pages.length, new double[0]);
    }
    if (pages[number].length == 0) {
      pages[number] = new double[PAGE];
    }
    pages[number][index & (PAGE - 1)] += value;
  }

  public double get(int index) {
    int number = index >> PAGE_BITS;
    return number < pages.length && pages[number].length > 0
        ? pages[number][index & (PAGE - 1)]
        : 0;
  }

  /// Visits the sums from `from` to before `to` that are not zero, in order.
  void forEach(int from, int to, Visitor visitor) {
    for (int number = from >> PAGE_BITS;
        number < pages.length && number << PAGE_BITS < to;
        number++) {
      double[] page = pages[number];
      int first = number << PAGE_BITS;
      for (int i = Math.max(0, from - first); i < Math.min(page.length, to - first); i++) {
        if (page[i] != 0) {
          visitor.visit(first + i, page[i]);
        }
      }
    }
  }

  /// Returns the number and the value of each sum that is not zero, as they are stored and sent to
  /// other workers.
  public byte[] toBytes() {
    DoubleStream.Builder numbers = DoubleStream.builder();
    forEach(0, MOST, (index, sum) -> numbers.add(index).add(sum));
    double[] all = numbers.build().toArray();
    var bytes = ByteBuffer.allocate(all.length * Double.BYTES);
    bytes.asDoubleBuffer().put(all);
    return bytes.array();
  }

  /// Adds up several results of [#toBytes].
  public static Sums total(List<byte[]> parts) {
    var total = new Sums();
    for (byte[] part : parts) {
      for (var numbers = ByteBuffer.wrap(part); numbers.hasRemaining(); ) {
        total.add(Objects.checkIndex((int) numbers.getDouble(), MOST), numbers.getDouble());
      }
    }
    return total;
  }
}
