package dev.millrace.parquet.footer;

import dev.millrace.error.DataException;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;

/// Where one column of one row group lies.
///
/// @param values the number of its values and nulls
/// @param plainBytes its size when it is decompressed
/// @param offsetIndex where the file lists its pages, if `offsetIndexBytes` is not 0
public record ChunkPlace(
    CompressionCodec codec,
    long start,
    long end,
    long values,
    long plainBytes,
    long offsetIndex,
    int offsetIndexBytes) {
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
        chunk.offset_index_length);
  }

  public long storedBytes() {
    return end - start;
  }

  /// Estimates the bytes of the decoded values, of which a dictionary hides most.
  public long decodedBytes() {
    return Math.max(plainBytes, 4 * values);
  }
}
