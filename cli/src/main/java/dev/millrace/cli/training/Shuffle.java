package dev.millrace.cli.training;

import dev.millrace.Dataset;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.storage.DataFile;

/// How the training data is ordered.
public enum Shuffle {
  /// As it is stored, for evaluation.
  NONE,
  /// Uniformly, by index.
  GLOBAL,
  /// By index in blocks, across a network.
  BLOCKS,
  /// Streamed through a buffer, where there is no index to be had.
  BUFFER;

  /// Returns the best that the data allows.
  public static Shuffle best(Data data) {
    boolean indexable =
        switch (data.format()) {
          case IMAGES -> true;
          case TFRECORD -> data.records().isIndexable();
          case CSV -> data.options().csvLayout().allText().read(data.files()).isIndexable();
        };
    return !indexable
        ? BUFFER
        : data.format() != Format.IMAGES && data.files().stream().anyMatch(DataFile::isRemote)
            ? BLOCKS
            : GLOBAL;
  }

  /// Shuffles records of about `bytesEach` by their index.
  <T> Dataset<T> byIndex(Dataset<T> records, long bytesEach) {
    return this == GLOBAL
        ? records.globalShuffle()
        : records.blockShuffle(Math.clamp(1_000_000 / bytesEach, 1, 10_000), 32);
  }
}
