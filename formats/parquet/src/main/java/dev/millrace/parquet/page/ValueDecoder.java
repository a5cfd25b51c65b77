package dev.millrace.parquet.page;

import dev.millrace.error.DataException;
import dev.millrace.parquet.footer.Leaf;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.Type;

/// Decodes the values of one page, in order. Nulls are not stored among them.
interface ValueDecoder {
  /// Returns the next `count` values: an array of the stored type, [PlainNumbers], [Spans] or
  /// [StringDictionary.Codes].
  Object read(int count);

  static ValueDecoder of(
      Leaf leaf, Encoding encoding, PageBytes in, Supplier<DictionaryPage> dictionary) {
    Type type = leaf.type();
    boolean bytes = type == Type.BYTE_ARRAY || type == Type.FIXED_LEN_BYTE_ARRAY;
    return switch (encoding) {
      case PLAIN -> plain(leaf, in);
      case PLAIN_DICTIONARY, RLE_DICTIONARY ->
          dictionary.get().decoder(new RleDecoder(in, in.readByte()));
      case RLE -> {
        require(type == Type.BOOLEAN, encoding);
        yield flags(new RleDecoder(in.part(in.readInt()), 1));
      }
      case DELTA_BINARY_PACKED -> {
        require(type == Type.INT32 || type == Type.INT64, encoding);
        yield differences(new DeltaDecoder(in), type);
      }
      case DELTA_LENGTH_BYTE_ARRAY -> {
        require(type == Type.BYTE_ARRAY, encoding);
        yield StringDecoders.afterLengths(in);
      }
      case DELTA_BYTE_ARRAY -> {
        require(bytes, encoding);
        yield StringDecoders.withPrefixes(in, leaf.width());
      }
      case BYTE_STREAM_SPLIT -> {
        require(widthOf(leaf) > 0, encoding);
        yield plain(leaf, joined(in, widthOf(leaf)));
      }
      default ->
          throw new DataException(
              "a page is encoded as " + encoding + ", which Millrace does not read");
    };
  }

  private static void require(boolean fits, Encoding encoding) {
    if (!fits) {
      throw PageBytes.damaged("its type cannot be encoded as " + encoding);
    }
  }

  /// Returns the bytes of each value, or 0 if they vary or are bits.
  private static int widthOf(Leaf leaf) {
    return switch (leaf.type()) {
      case INT32, FLOAT -> Integer.BYTES;
      case INT64, DOUBLE -> Long.BYTES;
      default -> leaf.width();
    };
  }

  static ValueDecoder plain(Leaf leaf, PageBytes in) {
    int width = widthOf(leaf);
    return switch (leaf.type()) {
      case INT32, INT64, FLOAT, DOUBLE ->
          count -> new PlainNumbers(leaf.type(), in.bytes, in.take((long) count * width), count);
      case BOOLEAN -> bits(in);
      case BYTE_ARRAY -> StringDecoders.plain(in);
      case INT96, FIXED_LEN_BYTE_ARRAY -> StringDecoders.fixed(in, width);
    };
  }

  private static ValueDecoder bits(PageBytes in) {
    return new ValueDecoder() {
      private long bit = 8L * in.at;

      @Override
      public Object read(int count) {
        Objects.checkFromIndexSize(bit, count, 8L * in.end);
        var values = new boolean[count];
        for (int i = 0; i < count; i++, bit++) {
          values[i] = (in.bytes[(int) (bit >>> 3)] >> (bit & 7) & 1) == 1;
        }
        return values;
      }
    };
  }

  private static ValueDecoder flags(RleDecoder runs) {
    return count -> {
      var bits = new int[count];
      runs.read(bits, 0, count);
      var values = new boolean[count];
      for (int i = 0; i < count; i++) {
        values[i] = bits[i] != 0;
      }
      return values;
    };
  }

  private static ValueDecoder differences(DeltaDecoder numbers, Type type) {
    return type == Type.INT32
        ? count -> {
          var values = new int[count];
          for (int i = 0; i < count; i++) {
            values[i] = (int) numbers.next();
          }
          return values;
        }
        : count -> {
          var values = new long[count];
          for (int i = 0; i < count; i++) {
            values[i] = numbers.next();
          }
          return values;
        };
  }

  /// Returns the plain form of values that are stored as all their first bytes, then all their
  /// second bytes, and so on.
  private static PageBytes joined(PageBytes in, int width) {
    int count = (in.end - in.at) / width;
    var plain = new byte[count * width];
    for (int part = 0; part < width && count > 0; part++) {
      int from = in.take(count);
      for (int i = 0; i < count; i++) {
        plain[i * width + part] = in.bytes[from + i];
      }
    }
    return new PageBytes(plain);
  }
}
