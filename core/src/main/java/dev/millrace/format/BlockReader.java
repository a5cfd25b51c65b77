package dev.millrace.format;

import dev.millrace.tensor.RecordBatch;
import org.jspecify.annotations.Nullable;

/// Reads one [Block] onwards. One thread uses it at a time.
public interface BlockReader extends AutoCloseable {
  /// Returns from 1 to `most` rows, or null at the block's end. Where they end must follow from the
  /// data and the calls alone.
  ///
  /// @throws BadRows if the next rows cannot be read. The reader has then moved past them.
  /// @throws dev.millrace.error.StorageException if the file cannot be read at all
  @Nullable RecordBatch next(int most) throws BadRows;

  /// Like [#next], for a caller that gains from [dev.millrace.tensor.CodedColumn]s. A format that
  /// stores dictionaries gives such columns here, each with one dictionary.
  default @Nullable RecordBatch nextCoded(int most) throws BadRows {
    return next(most);
  }

  /// Returns the record number or the line of each row that [#next] has just given or refused. Null
  /// means that rows are numbered one after another from [Block#firstRecord].
  default long @Nullable [] recordNumbers() {
    return null;
  }

  /// Returns how many bytes of records have been read, uncompressed, or 0 if that is not known.
  default long bytesRead() {
    return 0;
  }

  @Override
  default void close() {}
}
