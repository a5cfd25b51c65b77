package dev.millrace.index;

import dev.millrace.bytes.Cutter;
import dev.millrace.engine.Source;
import dev.millrace.storage.DataFile;

/// One file with its offsets.
record FileIndex<T>(DataFile file, Source source, Cutter<T> cutter, Offsets offsets) {
  /// Returns the bytes from a record's start to the next one's.
  long length(long index) {
    return (index + 1 < offsets.count ? offsets.offset(index + 1) : file.stat().size())
        - offsets.offset(index);
  }
}
