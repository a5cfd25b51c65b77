package dev.millrace;

import java.io.IOException;

/// Your own data, wherever any element can be read by its number: a database table, an HDF5 file, a
/// key-value store.
///
/// [Dataset#fromSource] makes a dataset of it, which can be shuffled globally, divided among
/// workers, and resumed. Only the elements that are delivered are read.
///
/// ```java
/// record Squares(long size) implements RandomAccessSource<Long> {
///   public Long get(long index) { return index * index; }
///   public String fingerprint() { return "squares"; }
/// }
/// Dataset<Long> shuffled = Dataset.fromSource(new Squares(1000)).globalShuffle();
/// ```
///
/// @param <T> the type of the elements, which are never null
public interface RandomAccessSource<T> {
  /// Returns the number of elements. It is called once, when the dataset is made.
  long size();

  /// Reads element `index`, counted from 0. It must give the same element each time, and it may
  /// block.
  ///
  /// A failure becomes a `DataException` that names the index, and `skipErrors` can skip it.
  T get(long index) throws IOException;

  /// Returns a text that changes whenever the elements change, such as a version or a checksum. A
  /// checkpoint or a disk cache of another fingerprint is not used. It is called once, when the
  /// dataset is made.
  String fingerprint();
}
