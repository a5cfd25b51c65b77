package dev.millrace.engine.plan;

import dev.millrace.tensor.Batch;

/// A source of global batches that makes a worker's rows of each by itself. A worker's plan has the
/// same positions.
public interface Portioned<T> {
  /// Makes a share of the rows from `first` of a global batch.
  interface Maker<T, S> {
    S apply(Batch<T> rows, int first, int globalSize);
  }

  <S> Plan<S> sharesOf(int worker, int workers, Maker<T, S> maker);
}
