package dev.millrace.parquet.footer;

import dev.millrace.error.DataException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageEncodingStats;
import org.apache.parquet.format.PageType;

/// Where one column of one row group lies.
///
/// @param values the number of its values and nulls
/// @param plainBytes its size when it is decompressed
/// @param nulls how many of its values are nulls or empty lists, or -1 if that is not known
/// @param stringBytes the bytes of all its strings, or 0 if that is not known
/// @param offsetIndex where the file lists its pages, if `offsetIndexBytes` is not 0
public record ChunkPlace(
    CompressionCodec codec,
    long start,
    long end,
    long values,
    long plainBytes,
    long offsetIndex,
    int offsetIndexBytes,
    long nulls,
    long stringBytes,
    Pages pages,
    Bounds bounds) {

  /// What the footer says of the chunk's pages.
  ///
  /// @param count the number of data pages, or 0 if it is not known
  /// @param withDictionary how many of them use the dictionary
  /// @param dictionaryBytes the stored size of that
  /// @param countRows whether their headers say how many rows of lists they hold
  public record Pages(long count, long withDictionary, long dictionaryBytes, boolean countRows) {}

  /// Most writers end a page at about this size.
  private static final long USUAL_PAGE = 1 << 20;

  static ChunkPlace of(ColumnChunk chunk) {
    ColumnMetaData data = chunk.meta_data;
    if (data == null || chunk.isSetCrypto_metadata()) {
      throw new DataException("some columns are encrypted, which Millrace does not read");
    }
    if (chunk.file_path != null && !chunk.file_path.isEmpty()) {
      throw new DataException("this file only describes " + chunk.file_path + "; read that one");
    }
    // Some writers give 0 for a page that is not there.
    long start =
        data.dictionary_page_offset > 0
                && (data.dictionary_page_offset < data.data_page_offset
                    || data.data_page_offset <= 0)
            ? data.dictionary_page_offset
            : data.data_page_offset;
    return new ChunkPlace(
        data.codec,
        start,
        start + data.total_compressed_size,
        data.num_values,
        data.total_uncompressed_size,
        chunk.offset_index_offset,
        chunk.offset_index_length,
        data.statistics != null && data.statistics.isSetNull_count()
            ? data.statistics.null_count
            : -1,
        data.size_statistics == null
            ? 0
            : Math.clamp(data.size_statistics.unencoded_byte_array_data_bytes, 0, 1L << 42),
        pagesOf(data, Math.max(0, data.data_page_offset - start)),
        Bounds.of(data.statistics));
  }

  private static Pages pagesOf(ColumnMetaData data, long dictionaryBytes) {
    List<PageEncodingStats> pages =
        Stream.ofNullable(data.encoding_stats)
            .flatMap(List::stream)
            .filter(some -> some.page_type != PageType.DICTIONARY_PAGE && some.count > 0)
            .toList();
    return new Pages(
        pages.stream().mapToLong(some -> some.count).sum(),
        pages.stream()
            .filter(some ->
                some.encoding == Encoding.PLAIN_DICTIONARY
                    || some.encoding == Encoding.RLE_DICTIONARY)
            .mapToLong(some -> some.count)
            .sum(),
        Math.min(dictionaryBytes, data.total_compressed_size),
        pages.stream().anyMatch(some -> some.page_type == PageType.DATA_PAGE_V2));
  }

  /// Returns about what share of the chunk a reader holds at a time: a page, and the dictionary if
  /// that page needs it.
  public double heldShare() {
    double dictionary = (double) pages.dictionaryBytes / Math.max(1, storedBytes());
    long count = pages.count > 0 ? pages.count : Math.max(1, plainBytes / USUAL_PAGE);
    return (1 - dictionary) / count
        + dictionary * (pages.count > 0 ? (double) pages.withDictionary / count : 1);
  }

  public long storedBytes() {
    return end - start;
  }

  /// Estimates the bytes of the decoded values, of which a dictionary hides most.
  public long decodedBytes() {
    return Math.max(plainBytes, 4 * values);
  }
}
