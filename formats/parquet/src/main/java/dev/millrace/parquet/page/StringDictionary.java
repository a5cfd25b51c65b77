package dev.millrace.parquet.page;

import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import java.util.Arrays;
import java.util.List;

/// The strings that a column chunk's pages refer to by number, in Arrow's layout. One more entry
/// follows them, which is null.
final class StringDictionary {
  /// Some values of a page, by their numbers in a dictionary.
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Codes(StringDictionary dictionary, int[] indexes) {
    Spans spans() {
      int[] starts = dictionary.strings.offsets();
      var spans = new long[indexes.length];
      for (int i = 0; i < spans.length; i++) {
        spans[i] =
            StringDecoders.span(starts[indexes[i]], starts[indexes[i] + 1] - starts[indexes[i]]);
      }
      return new Spans((byte[]) dictionary.strings.values(), spans);
    }
  }

  private final int size;
  private Column strings;

  StringDictionary(Spans stored) {
    size = stored.spans().length;
    var validity = new long[Math.ceilDiv(size + 1, Long.SIZE)];
    Arrays.fill(validity, -1);
    validity[size >>> 6] &= ~(1L << size);
    strings =
        LeafValues.strings(ColumnType.of(Kind.BINARY), List.of(stored), size + 1, validity)
            .withValidity(validity);
  }

  Codes lookUp(int[] indexes) {
    int outside = 0;
    for (int index : indexes) {
      outside |= index | (size - 1 - index);
    }
    if (outside < 0) {
      throw new IndexOutOfBoundsException("a value is not in the dictionary");
    }
    return new Codes(this, indexes);
  }

  /// Returns the code of a null.
  int nullCode() {
    return size;
  }

  /// Returns the entries, as the same column for as long as the type is the same.
  Column as(ColumnType type) {
    if (!strings.type().equals(type)) {
      strings =
          Column.strings(type, size + 1, (byte[]) strings.values(), strings.offsets())
              .withValidity(strings.validity());
    }
    return strings;
  }
}
