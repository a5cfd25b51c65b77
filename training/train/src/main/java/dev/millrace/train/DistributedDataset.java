package dev.millrace.train;

import dev.millrace.DatasetIterator;
import dev.millrace.Share;
import dev.millrace.tensor.Batch;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.loop.WorkerInput;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/// Batches that are divided among a strategy's replicas. Every worker iterates it in step: one
/// whose data has ended gets empty batches until all have ended.
///
/// ```java
/// for (PerReplica<Batch<Row>> batches : strategy.distribute(dataset)) {
///   PerReplica<FloatTensor> sums = strategy.run(batches, (replica, batch) -> sumOf(batch));
///   FloatTensor total = strategy.reduce(Reduction.SUM, sums);
/// }
/// ```
///
/// @param <T> the type of the rows
public final class DistributedDataset<T> implements Iterable<PerReplica<Batch<T>>> {
  final Strategy strategy;
  final WorkerInput<T> input;

  DistributedDataset(Strategy strategy, WorkerInput<T> input) {
    this.strategy = strategy;
    this.input = input;
  }

  /// Starts the next epoch.
  @Override
  public Iterator<PerReplica<Batch<T>>> iterator() {
    DatasetIterator<Share<T>> pass = input.shares().iterator();
    Peers peers = strategy.placement.peers();
    input.requireAgreement(pass.checkpoint().epoch(), peers);
    return new Iterator<>() {
      private @Nullable Boolean more;

      @Override
      public boolean hasNext() {
        if (more == null) {
          more = peers.any(pass.hasNext());
        }
        return more;
      }

      @Override
      public PerReplica<Batch<T>> next() {
        if (!hasNext()) {
          throw new NoSuchElementException("the dataset has ended");
        }
        more = null;
        Share<T> share = pass.hasNext() ? pass.next() : Share.of(Batch.of(List.of()));
        return new PerReplica<>(
            share.split(strategy.localReplicas()).stream().map(Share::batch).toList());
      }
    };
  }
}
