package dev.millrace.train;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.Share;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import dev.millrace.train.cluster.Peers;
import java.util.Arrays;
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
  final Dataset<Share<T>> shares;

  /// Whether each worker has a pipeline of its own.
  final boolean separate;

  DistributedDataset(Strategy strategy, Dataset<Share<T>> shares, boolean separate) {
    this.strategy = strategy;
    this.shares = shares;
    this.separate = separate;
  }

  /// Makes sure that the workers have one plan, seed and list of files, or fails on all.
  void requireAgreement(long epoch) {
    Peers peers = strategy.peers;
    if (peers.workers() == 1 || separate) {
      return;
    }
    String problem = "";
    try (DatasetIterator<Share<T>> unread = shares.iterator(epoch)) {
      byte[] own = unread.checkpoint().toBytes();
      byte[] chiefs = peers.broadcast(own);
      if (!Arrays.equals(own, chiefs)) {
        InputCheckpoint other = InputCheckpoint.fromBytes(chiefs);
        unread.restore(other); // It names any difference but the epoch.
        problem =
            "worker "
                + peers.worker()
                + " is at epoch "
                + epoch
                + " of the dataset, and the chief at epoch "
                + other.epoch()
                + "; all must iterate it equally often";
      }
    } catch (DataException e) {
      problem =
          "worker "
              + peers.worker()
              + " has other input than the chief, whose input"
              + e.problem().replaceFirst("^the checkpoint", "");
    }
    for (byte[] theirs : peers.allGather(problem.getBytes(UTF_8))) {
      if (theirs.length > 0) {
        throw new DataException(new String(theirs, UTF_8));
      }
    }
  }

  /// Starts the next epoch.
  @Override
  public Iterator<PerReplica<Batch<T>>> iterator() {
    DatasetIterator<Share<T>> pass = shares.iterator();
    requireAgreement(pass.checkpoint().epoch());
    return new Iterator<>() {
      private @Nullable Boolean more;

      @Override
      public boolean hasNext() {
        if (more == null) {
          more = strategy.peers.sum(pass.hasNext() ? 1 : 0)[0] > 0;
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
            share.split(strategy.devices.size()).stream().map(Share::batch).toList());
      }
    };
  }
}
