package dev.millrace.tensor;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/// Short strings that are held as [PaddedStrings], so that a shuffle moves them as it does numbers.
/// None ends in a zero byte, and a null is empty.
public final class PaddedColumn implements ColumnView {
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final ColumnType type;
  private final PaddedStrings strings;
  private final long @Nullable [] validity;

  /// Made on first use, and kept, since many batches take their rows from one column.
  private volatile @Nullable Column plain;

  /// Takes its arrays over. See [Column#validity].
  public PaddedColumn(ColumnType type, PaddedStrings strings, long @Nullable [] validity) {
    this.type = type;
    this.strings = strings;
    this.validity = validity;
  }

  /// Returns the strings.
  public PaddedStrings strings() {
    return strings;
  }

  @Override
  public ColumnType type() {
    return type;
  }

  @Override
  public int length() {
    return strings.words().length / strings.each();
  }

  @Override
  public long bytes() {
    return (long) Long.BYTES * (strings.words().length + (validity == null ? 0 : validity.length));
  }

  @Override
  public Column plain() {
    Column known = plain;
    if (known == null) {
      known = compacted();
      plain = known;
    }
    return known;
  }

  private Column compacted() {
    long[] words = strings.words();
    int each = strings.each();
    var offsets = new int[length() + 1];
    for (int row = 0; row < offsets.length - 1; row++) {
      int last = each - 1;
      while (last > 0 && words[row * each + last] == 0) {
        last--;
      }
      offsets[row + 1] =
          offsets[row]
              + (last + 1) * Long.BYTES
              - Long.numberOfLeadingZeros(words[row * each + last]) / Byte.SIZE;
    }
    var bytes = new byte[offsets[offsets.length - 1] + each * Long.BYTES];
    for (int row = 0; row < offsets.length - 1; row++) {
      for (int word = 0; word < each; word++) {
        WORD.set(bytes, offsets[row] + word * Long.BYTES, words[row * each + word]);
      }
    }
    return Column.strings(type, offsets.length - 1, bytes, offsets).withValidity(validity);
  }
}
