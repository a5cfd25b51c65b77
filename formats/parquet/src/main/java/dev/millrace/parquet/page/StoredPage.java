package dev.millrace.parquet.page;

import dev.millrace.error.DataException;
import dev.millrace.parquet.footer.Leaf;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;

/// One page as it lies in the file.
///
/// @param offset where its header starts
/// @param body where its bytes start
record StoredPage(PageHeader header, long offset, long body) {
  /// A page's bytes, decompressed.
  ///
  /// @param levels in a page of version 2, the levels, which are never compressed
  /// @param length how much of `rest` is the page's
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Plain(byte[] levels, byte[] rest, int length) {}

  /// Returns whether a leaf's values are copied out of their pages, which strings are not.
  static boolean hasNumbers(Leaf leaf) {
    return switch (leaf.type()) {
      case BOOLEAN, INT32, INT64, FLOAT, DOUBLE -> true;
      case INT96, BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> false;
    };
  }

  long end() {
    return body + header.compressed_page_size;
  }

  boolean isVersion2() {
    return header.type == PageType.DATA_PAGE_V2;
  }

  boolean isData() {
    return header.type == PageType.DATA_PAGE || isVersion2();
  }

  /// Returns the number of values and nulls.
  int levels() {
    return isVersion2()
        ? header.data_page_header_v2.num_values
        : isData() ? header.data_page_header.num_values : 0;
  }

  /// Returns how many rows begin in the page, or -1 if only its levels can say.
  int rows(Leaf leaf) {
    return !leaf.isList() || !isData()
        ? levels()
        : isVersion2() ? header.data_page_header_v2.num_rows : -1;
  }

  boolean isValid() {
    return header.compressed_page_size >= 0
        && header.uncompressed_page_size >= 0
        && switch (header.type) {
          case DATA_PAGE -> header.data_page_header != null && levels() >= 0;
          case DATA_PAGE_V2 ->
              header.data_page_header_v2 != null
                  && levels() >= 0
                  && header.data_page_header_v2.num_rows >= 0;
          case DICTIONARY_PAGE -> header.dictionary_page_header != null;
          case INDEX_PAGE -> true;
        };
  }

  /// Verifies the page, whose bytes start at `from` in `stored`, and decompresses it.
  Plain open(Leaf leaf, CompressionCodec codec, byte[] stored, int from) {
    int length = header.compressed_page_size;
    if (header.isSetCrc()) {
      var crc = new CRC32();
      crc.update(stored, from, length);
      if ((int) crc.getValue() != header.crc) {
        throw new DataException("a page's checksum is wrong");
      }
    }
    DataPageHeaderV2 second = isVersion2() ? header.data_page_header_v2 : null;
    long levels =
        second == null
            ? 0
            : (long) second.repetition_levels_byte_length + second.definition_levels_byte_length;
    if (levels < 0 || levels > Math.min(length, header.uncompressed_page_size)) {
      throw PageBytes.damaged("its levels would be longer than itself");
    }
    int size = header.uncompressed_page_size - (int) levels;
    byte[] rest = isData() && hasNumbers(leaf) ? PageBuffers.take(size) : new byte[size];
    Decompression.fill(
        second == null || second.is_compressed ? codec : CompressionCodec.UNCOMPRESSED,
        stored,
        from + (int) levels,
        length - (int) levels,
        rest,
        size);
    return new Plain(Arrays.copyOfRange(stored, from, from + (int) levels), rest, size);
  }
}
