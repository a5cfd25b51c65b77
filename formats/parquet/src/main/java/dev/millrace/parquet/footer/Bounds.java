package dev.millrace.parquet.footer;

import dev.millrace.format.ValueRange;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.columns.Literals;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.parquet.format.Statistics;
import org.jspecify.annotations.Nullable;

/// The least and the greatest value of a chunk, as they are stored, or null.
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Bounds(byte @Nullable [] least, byte @Nullable [] greatest) {
  private static final Bounds NONE = new Bounds(null, null);

  /// Longer ones are not worth their memory.
  private static final int LONGEST = 64;

  /// The older pair of fields is passed over, since its order is wrong for text and for unsigned
  /// numbers.
  static Bounds of(@Nullable Statistics stored) {
    return stored == null
            || !stored.isSetMin_value()
            || !stored.isSetMax_value()
            || Math.max(stored.min_value.remaining(), stored.max_value.remaining()) > LONGEST
        ? NONE
        : new Bounds(stored.getMin_value(), stored.getMax_value());
  }

  ValueRange range(Leaf leaf, ColumnType type, boolean mayHaveNulls, boolean mayHaveValues) {
    return new ValueRange(
        valueOf(least, leaf, type), valueOf(greatest, leaf, type), mayHaveNulls, mayHaveValues);
  }

  private static @Nullable Object valueOf(byte @Nullable [] stored, Leaf leaf, ColumnType type) {
    if (stored == null
        || type.kind() == Kind.UINT64
        || type.kind() == Kind.NULL
        || type.kind() == Kind.TIME) {
      return null;
    }
    ByteBuffer bytes = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN);
    return switch (leaf.type()) {
      case BOOLEAN -> stored.length == 1 ? stored[0] != 0 : null;
      case INT32 ->
          stored.length == Integer.BYTES
              ? Literals.ofStored(
                  type.kind().isUnsigned()
                      ? Integer.toUnsignedLong(bytes.getInt())
                      : bytes.getInt(),
                  type)
              : null;
      case INT64 -> stored.length == Long.BYTES ? Literals.ofStored(bytes.getLong(), type) : null;
      case FLOAT -> stored.length == Float.BYTES ? bytes.getFloat() : null;
      case DOUBLE -> stored.length == Double.BYTES ? bytes.getDouble() : null;
      case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY ->
          type.kind() == Kind.TEXT || type.kind() == Kind.BINARY ? stored : null;
      case INT96 -> null;
    };
  }
}
