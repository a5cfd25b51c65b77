package dev.millrace.parquet.page;

import dev.millrace.parquet.footer.Leaf;
import java.util.List;
import java.util.Objects;

/// The values that a column chunk's pages refer to by number.
///
/// @param values an array or a [StringDictionary]
record DictionaryPage(Object values) {

  static DictionaryPage of(Leaf leaf, byte[] page, int count) {
    Objects.checkIndex(count, 8L * page.length + 1);
    Object values = ValueDecoder.plain(leaf, new PageBytes(page)).read(count);
    return new DictionaryPage(
        values instanceof Spans strings
            ? new StringDictionary(strings)
            : PlainNumbers.joined(List.of(values)));
  }

  ValueDecoder decoder(RleDecoder numbers) {
    return count -> {
      var indexes = new int[count];
      numbers.read(indexes, 0, count);
      return lookUp(indexes);
    };
  }

  private Object lookUp(int[] indexes) {
    return switch (values) {
      case int[] ints -> {
        for (int i = 0; i < indexes.length; i++) {
          indexes[i] = ints[indexes[i]];
        }
        yield indexes;
      }
      case long[] longs -> pick(longs, indexes);
      case float[] floats -> {
        var out = new float[indexes.length];
        for (int i = 0; i < out.length; i++) {
          out[i] = floats[indexes[i]];
        }
        yield out;
      }
      case double[] doubles -> {
        var out = new double[indexes.length];
        for (int i = 0; i < out.length; i++) {
          out[i] = doubles[indexes[i]];
        }
        yield out;
      }
      case boolean[] flags -> {
        var out = new boolean[indexes.length];
        for (int i = 0; i < out.length; i++) {
          out[i] = flags[indexes[i]];
        }
        yield out;
      }
      default -> ((StringDictionary) values).lookUp(indexes);
    };
  }

  private static long[] pick(long[] longs, int[] indexes) {
    var out = new long[indexes.length];
    for (int i = 0; i < out.length; i++) {
      out[i] = longs[indexes[i]];
    }
    return out;
  }
}
