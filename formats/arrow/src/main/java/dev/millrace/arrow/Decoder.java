package dev.millrace.arrow;

import dev.millrace.error.DataException;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Type;
import org.jspecify.annotations.Nullable;

/// Makes columns of any range of a batch's rows.
///
/// @param dictionaries gives the values of a field's dictionary
@SuppressWarnings("ByteBufferBackingArray") // Every buffer wraps a whole array.
record Decoder(Body body, Function<StoredField, Column> dictionaries) {
  private static final int INLINE_VIEW = 12;

  /// No column of a batch is made of more values, since nulls and empty structs take no room in a
  /// file.
  private static final int MOST_VALUES = 1 << 28;

  Column decode(Body.Place place, long from, long wanted) throws IOException {
    Objects.checkFromIndexSize(from, wanted, place.length());
    if (wanted > MOST_VALUES) {
      throw new DataException("these rows have over " + MOST_VALUES + " values together");
    }
    int count = (int) wanted;
    StoredField stored = place.stored();
    ColumnType type = stored.field().type();
    if (type.kind() == Kind.NULL && stored.codes() == null) {
      return Column.nulls(type, count);
    }
    BitSet valid = place.nulls() == 0 ? null : bits(place.buffer(), from, count);
    if (stored.codes() != null) {
      return lookedUp(stored, numbers(stored.codes(), place.buffer() + 1, from, count), valid);
    }
    Column values = values(place, from, count, valid);
    return valid == null ? values : withNulls(values, valid);
  }

  /// A stored null may hold anything, and one of a column must hold nothing.
  private static Column withNulls(Column values, BitSet valid) {
    int count = values.length();
    int[] offsets = values.offsets();
    boolean isNumber = !values.type().kind().isString() && !values.type().kind().isNested();
    Object zero = isNumber ? Column.nulls(values.type(), 1).values() : null;
    for (int row = valid.nextClearBit(0); row < count; row = valid.nextClearBit(row + 1)) {
      if (values.values() instanceof float[] floats) {
        floats[row] = 0;
      } else if (values.values() instanceof long[] longs) {
        longs[row] = 0;
      } else if (zero != null) {
        System.arraycopy(zero, 0, values.values(), row, 1);
      } else if (offsets.length == 0 || offsets[row] != offsets[row + 1]) {
        return picked(values, valid, IntStream.range(0, count).toArray());
      }
    }
    return values.withValidity(Arrays.copyOf(valid.toLongArray(), Math.ceilDiv(count, Long.SIZE)));
  }

  private Column values(Body.Place place, long from, int count, @Nullable BitSet valid)
      throws IOException {
    StoredField stored = place.stored();
    ColumnType type = stored.field().type();
    int data = place.buffer() + 1;
    return switch (stored.layout()) {
      case Type.Bool -> flags(type, bits(data, from, count), count);
      case Type.Utf8View, Type.BinaryView -> views(place, from, count, valid);
      case Type.Utf8,
          Type.Binary,
          Type.LargeUtf8,
          Type.LargeBinary,
          Type.List,
          Type.LargeList,
          Type.Map ->
          withOffsets(place, from, count);
      case Type.FixedSizeList ->
          Column.nested(
              type,
              count,
              List.of(
                  decode(
                      place.children().getFirst(),
                      from * type.size(),
                      (long) count * type.size())));
      case Type.Struct_ -> {
        var fields = new ArrayList<Column>();
        for (Body.Place child : place.children()) {
          fields.add(decode(child, from, count));
        }
        yield Column.nested(type, count, fields);
      }
      default ->
          type.kind().isString()
              ? fixedStrings(stored, data, from, count)
              : numbers(stored, data, from, count);
    };
  }

  private BitSet bits(int buffer, long from, int count) throws IOException {
    int skipped = (int) (from % Byte.SIZE);
    ByteBuffer bytes =
        body.read(
            buffer, from / Byte.SIZE, count == 0 ? 0 : Math.ceilDiv(skipped + count, Byte.SIZE));
    return BitSet.valueOf(bytes).get(skipped, skipped + count);
  }

  private static Column flags(ColumnType type, BitSet bits, int count) {
    var flags = new boolean[count];
    for (int row = 0; row < count; row++) {
      flags[row] = bits.get(row);
    }
    return Column.of(type, count, flags);
  }

  private Column numbers(StoredField stored, int buffer, long from, int count) throws IOException {
    ColumnType type = stored.field().type();
    ByteBuffer bytes = body.read(buffer, from * stored.width(), (long) count * stored.width());
    if (stored.width() == type.kind().width()) {
      return Column.ofLittleEndian(type, count, bytes.array(), bytes.position());
    }
    // A date in milliseconds, or a time in 32 bits.
    return Column.of(
        type,
        count,
        type.kind() == Kind.DATE
            ? IntStream.range(0, count)
                .map(_ -> (int) Math.floorDiv(bytes.getLong(), TimeUnit.DAYS.toMillis(1)))
                .toArray()
            : IntStream.range(0, count).mapToLong(_ -> bytes.getInt()).toArray());
  }

  /// A decimal's bytes are turned round.
  private Column fixedStrings(StoredField stored, int buffer, long from, int count)
      throws IOException {
    int width = stored.width();
    ByteBuffer bytes = body.read(buffer, from * width, (long) count * width);
    byte[] values = Arrays.copyOfRange(bytes.array(), bytes.position(), bytes.limit());
    for (int i = 0; stored.layout() == Type.Decimal && i < values.length; i++) {
      values[i] = bytes.get(bytes.position() + i - i % width + width - 1 - i % width);
    }
    return Column.strings(
        stored.field().type(),
        count,
        values,
        IntStream.rangeClosed(0, count).map(row -> row * width).toArray());
  }

  private Column withOffsets(Body.Place place, long from, int count) throws IOException {
    int width = place.stored().width();
    ByteBuffer stored =
        body.read(place.buffer() + 1, from * width, count == 0 ? 0 : (count + 1L) * width);
    var offsets = new int[count + 1];
    long first = 0;
    if (count > 0 && width == Integer.BYTES) {
      stored.asIntBuffer().get(offsets);
      first = offsets[0];
    } else if (count > 0) {
      first = stored.getLong();
      for (int row = 1; row <= count; row++) {
        offsets[row] = Math.toIntExact(stored.getLong() - first);
      }
    }
    startAtZero(offsets);
    ColumnType type = place.stored().field().type();
    if (type.kind().isNested()) {
      return Column.lists(
          type, count, decode(place.children().getFirst(), first, offsets[count]), offsets);
    }
    ByteBuffer bytes = body.read(place.buffer() + 2, first, offsets[count]);
    return Column.strings(
        type, count, Arrays.copyOfRange(bytes.array(), bytes.position(), bytes.limit()), offsets);
  }

  private static void startAtZero(int[] offsets) {
    int signs = offsets[0];
    for (int row = 1; row < offsets.length; row++) {
      signs |= offsets[row] | (offsets[row] - offsets[row - 1]);
    }
    if (signs < 0) {
      throw new IllegalArgumentException("its offsets fall");
    }
    int first = offsets[0];
    for (int row = 0; row < offsets.length; row++) {
      offsets[row] -= first;
    }
  }

  /// A view holds a short string itself, and points to a long one. That of a null may hold
  /// anything.
  private Column views(Body.Place place, long from, int count, @Nullable BitSet valid)
      throws IOException {
    int width = place.stored().width();
    ByteBuffer views = body.read(place.buffer() + 1, from * width, (long) count * width);
    var strings = new ColumnBuilder(place.stored().field().type(), count);
    for (int row = 0, at = views.position(); row < count; row++, at += width) {
      int length = valid == null || valid.get(row) ? views.getInt(at) : 0;
      ByteBuffer own =
          length <= INLINE_VIEW
              ? ByteBuffer.wrap(views.array(), at + Integer.BYTES, length)
              : body.read(
                  place.buffer()
                      + 2
                      + Objects.checkIndex(
                          views.getInt(at + 2 * Integer.BYTES), place.end() - place.buffer() - 2),
                  views.getInt(at + 3 * Integer.BYTES),
                  length);
      strings.setBytes(row, own.array(), own.position(), own.limit());
    }
    return strings.build(count);
  }

  private Column lookedUp(StoredField stored, Column codes, @Nullable BitSet valid) {
    Column values = dictionaries.apply(stored);
    var rows = (long[]) codes.cast(Field.of("code", ColumnType.of(Kind.INT64))).values();
    return picked(
        values,
        valid,
        IntStream.range(0, codes.length())
            .map(row ->
                valid == null || valid.get(row)
                    ? (int) Objects.checkIndex(rows[row], values.length())
                    : 0)
            .toArray());
  }

  /// Returns some rows, with a null that holds nothing for each that is not valid.
  private static Column picked(Column values, @Nullable BitSet valid, int[] rows) {
    var sources = new int[rows.length];
    for (int row = 0; valid != null && row < rows.length; row++) {
      sources[row] = valid.get(row) ? 0 : 1;
      rows[row] = valid.get(row) ? rows[row] : 0;
    }
    return RecordBatch.gather(
            List.of(alone(values), alone(Column.nulls(values.type(), 1))), sources, rows)
        .column(0);
  }

  static RecordBatch alone(Column column) {
    return new RecordBatch(
        new Schema(List.of(Field.of("values", column.type(), Nulls.SOME))),
        column.length(),
        List.of(column));
  }
}
