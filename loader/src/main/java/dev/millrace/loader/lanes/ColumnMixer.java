package dev.millrace.loader.lanes;

import static java.util.Objects.requireNonNull;

import dev.millrace.tensor.CodedColumn;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.ColumnView;
import dev.millrace.tensor.PaddedColumn;
import dev.millrace.tensor.PaddedStrings;
import dev.millrace.tensor.RecordBatch;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Puts one column after another of a window's pieces into the window's order.
///
/// Numbers and short strings are written to their places, which reads each piece from start to end.
/// Values that have a dictionary, or are large, stay where they are, and only their codes move.
///
/// @param batches the columns of each piece
/// @param sources for each place, the number of its piece
/// @param rows for each place, its row in that piece
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record ColumnMixer(List<RecordBatch> batches, List<Placed> pieces, int[] sources, int[] rows) {
  /// A row of so many bytes repays the cache misses of reading it where it lies.
  private static final int WIDE_ROW = 256;

  ColumnView mix(int column) {
    List<ColumnView> parts = batches.stream().map(batch -> batch.view(column)).toList();
    Kind kind = parts.getFirst().type().kind();
    if (parts.stream().allMatch(ColumnMixer::isWideNumbers)) {
      return scattered(parts);
    }
    if (parts.stream().allMatch(ColumnMixer::isShortFixedList)) {
      return scatteredLists(parts);
    }
    boolean wide =
        parts.stream().mapToLong(ColumnView::bytes).sum()
            >= WIDE_ROW * parts.stream().mapToLong(ColumnView::length).sum();
    if (parts.stream().anyMatch(CodedColumn.class::isInstance)
        || (wide && (kind.isNested() || kind.isString()))) {
      Optional<CodedColumn> coded = coded(parts);
      if (coded.isPresent()) {
        return coded.get();
      }
    }
    return padded(parts).orElseGet(() -> gathered(column));
  }

  private ColumnView gathered(int column) {
    int[] only = {column};
    return RecordBatch.gather(
            batches.stream().map(batch -> batch.select(only)).toList(), sources, rows)
        .column(0);
  }

  /// It is empty unless the parts are short strings, which padding leaves as they are.
  private Optional<ColumnView> padded(List<ColumnView> parts) {
    ColumnType type = parts.getFirst().type();
    if (!type.kind().isString() || !parts.stream().allMatch(Column.class::isInstance)) {
      return Optional.empty();
    }
    int longest = parts.stream().mapToInt(part -> part.plain().longest()).max().orElseThrow();
    int each = Math.max(1, Math.ceilDiv(longest, Long.BYTES));
    if (each > PaddedStrings.MOST_SCATTERED_WORDS) {
      return Optional.empty();
    }
    var words = new long[Math.multiplyExact(rows.length, each)];
    for (int p = 0; p < parts.size(); p++) {
      if (!PaddedStrings.scatter(
          parts.get(p).plain(), pieces.get(p).piece().rows(), each, words, placesOf(p))) {
        return Optional.empty();
      }
    }
    return Optional.of(
        new PaddedColumn(type, new PaddedStrings(words, each, true), validityOf(parts)));
  }

  private static boolean isWideNumbers(ColumnView part) {
    return part instanceof Column column && column.type().kind().width() >= Integer.BYTES;
  }

  private static boolean isShortFixedList(ColumnView part) {
    return part instanceof Column column
        && column.type().kind() == Kind.FIXED_LIST
        && !column.hasNulls()
        && isWideNumbers(column.children().getFirst())
        && column.type().size() * column.type().leaf().kind().width() < WIDE_ROW;
  }

  /// It is empty if the codes would not fit their integers.
  private Optional<CodedColumn> coded(List<ColumnView> parts) {
    var numbers = new IdentityHashMap<Column, Integer>();
    var dictionaries = new ArrayList<Column>();
    var ofPart = new int[parts.size()];
    int longest = 1;
    for (int p = 0; p < ofPart.length; p++) {
      Column dictionary =
          parts.get(p) instanceof CodedColumn coded
              ? only(coded.dictionaries())
              : parts.get(p).plain();
      if (numbers.putIfAbsent(dictionary, dictionaries.size()) == null) {
        dictionaries.add(dictionary);
      }
      ofPart[p] = requireNonNull(numbers.get(dictionary));
      longest = Math.max(longest, dictionary.length());
    }
    int rowBits = Integer.SIZE - Integer.numberOfLeadingZeros(longest);
    if ((long) dictionaries.size() << rowBits > Integer.MAX_VALUE) {
      return Optional.empty();
    }
    var codes = new int[rows.length];
    for (int p = 0; p < ofPart.length; p++) {
      int[] places = placesOf(p);
      int[] kept = pieces.get(p).piece().rows();
      int high = ofPart[p] << rowBits;
      if (parts.get(p) instanceof CodedColumn coded) {
        int[] own = coded.codes();
        for (int i = 0; i < places.length; i++) {
          codes[places[i]] = high | own[kept[i]];
        }
      } else {
        for (int i = 0; i < places.length; i++) {
          codes[places[i]] = high | kept[i];
        }
      }
    }
    return Optional.of(new CodedColumn(dictionaries, codes, rowBits));
  }

  private static Column only(List<Column> dictionaries) {
    if (dictionaries.size() != 1) {
      throw new IllegalStateException(
          "a format has given a column with " + dictionaries.size() + " dictionaries");
    }
    return dictionaries.getFirst();
  }

  /// The places of bad rows are left as they are, and are never read.
  private int[] placesOf(int piece) {
    return pieces.get(piece).piece().batch() == null ? new int[0] : pieces.get(piece).places();
  }

  private Column scattered(List<ColumnView> parts) {
    ColumnType type = parts.getFirst().type();
    Object values =
        Array.newInstance(
            parts.getFirst().plain().values().getClass().componentType(), rows.length);
    for (int p = 0; p < parts.size(); p++) {
      scatter(parts.get(p).plain().values(), pieces.get(p).piece().rows(), values, placesOf(p));
    }
    return Column.of(type, rows.length, values).withValidity(validityOf(parts));
  }

  private long @Nullable [] validityOf(List<ColumnView> parts) {
    long[] validity = null;
    for (int p = 0; p < parts.size(); p++) {
      Column part = parts.get(p).plain();
      if (part.validity() != null) {
        if (validity == null) {
          validity = new long[Math.ceilDiv(rows.length, Long.SIZE)];
          Arrays.fill(validity, -1);
        }
        scatterNulls(part, pieces.get(p).piece().rows(), validity, placesOf(p));
      }
    }
    return validity;
  }

  private Column scatteredLists(List<ColumnView> parts) {
    ColumnType type = parts.getFirst().type();
    int size = type.size();
    int count = Math.multiplyExact(rows.length, size);
    Object values =
        Array.newInstance(
            parts.getFirst().plain().leaf().values().getClass().componentType(), count);
    for (int p = 0; p < parts.size(); p++) {
      Object own = parts.get(p).plain().leaf().values();
      int[] places = placesOf(p);
      int[] kept = pieces.get(p).piece().rows();
      if (own instanceof float[] in && values instanceof float[] out) {
        // With the type known, a short copy is several times faster.
        for (int i = 0; i < places.length; i++) {
          System.arraycopy(in, kept[i] * size, out, places[i] * size, size);
        }
      } else {
        for (int i = 0; i < places.length; i++) {
          System.arraycopy(own, kept[i] * size, values, places[i] * size, size);
        }
      }
    }
    return Column.nested(type, rows.length, List.of(Column.of(type.leaf(), count, values)));
  }

  private static void scatter(Object from, int[] kept, Object into, int[] places) {
    switch (into) {
      case float[] out -> {
        var in = (float[]) from;
        for (int i = 0; i < places.length; i++) {
          out[places[i]] = in[kept[i]];
        }
      }
      case double[] out -> {
        var in = (double[]) from;
        for (int i = 0; i < places.length; i++) {
          out[places[i]] = in[kept[i]];
        }
      }
      case long[] out -> {
        var in = (long[]) from;
        for (int i = 0; i < places.length; i++) {
          out[places[i]] = in[kept[i]];
        }
      }
      default -> {
        var in = (int[]) from;
        var out = (int[]) into;
        for (int i = 0; i < places.length; i++) {
          out[places[i]] = in[kept[i]];
        }
      }
    }
  }

  private static void scatterNulls(Column part, int[] kept, long[] validity, int[] places) {
    long[] bits = requireNonNull(part.validity());
    if (places.length < part.length()) {
      for (int i = 0; i < places.length; i++) {
        validity[places[i] >>> 6] &= ~((~bits[kept[i] >>> 6] >>> kept[i] & 1) << places[i]);
      }
      return;
    }
    // All the rows are kept, so only the nulls need to be visited.
    for (int word = 0; word * Long.SIZE < places.length; word++) {
      for (long nulls = ~bits[word]; nulls != 0; nulls &= nulls - 1) {
        int row = word * Long.SIZE + Long.numberOfTrailingZeros(nulls);
        if (row < places.length) {
          validity[places[row] >>> 6] &= ~(1L << places[row]);
        }
      }
    }
  }
}
