package dev.millrace.train.loop;

import dev.millrace.Dataset;
import dev.millrace.ShardPolicy;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.engine.Engine;
import dev.millrace.train.engine.Labelling;
import dev.millrace.train.metric.Sums;
import dev.millrace.train.state.ScoreSums;
import java.nio.DoubleBuffer;
import java.util.Optional;

/// Scores a model on one pass over a dataset, with all the workers.
public final class Evaluation {
  private Evaluation() {}

  /// Returns the score on epoch 0 of `batches`, and calls `betweenBatches` after each of them.
  public static ScoreSums run(
      ModelHost model, Dataset<Batch<Row>> batches, Labelling labelling, Runnable betweenBatches) {
    if (batches.cardinality().isInfinite()) {
      throw new IllegalArgumentException("the dataset to evaluate on never ends; call take first");
    }
    Peers peers = model.placement().peers();
    WorkerInput<Row> input =
        WorkerInput.of(batches, peers.workers() == 1 ? ShardPolicy.DATA : ShardPolicy.AUTO, peers);
    input.requireAgreement(0, peers);
    ScoreSums own = ScoreSums.NONE;
    var sums = new Sums();
    try (var stager = new BatchStager(input.shares().iterator(0), model, labelling, false)) {
      // The workers meet after each batch, so that none has to wait long enough to time out.
      for (boolean more = true; more; betweenBatches.run()) {
        Optional<BatchStager.Item> item = stager.next();
        if (item.isPresent()) {
          try (Engine.StagedShare staged = item.get().staged()) {
            own = own.plus(staged.evaluate(sums));
          }
        }
        more = peers.any(item.isPresent());
      }
    }
    ScoreSums score = ScoreSums.read(DoubleBuffer.wrap(peers.sum(own.toNumbers())));
    if (score.examples() == 0) {
      throw new DataException("the data to evaluate on has no batches");
    }
    return score.withResults(
        model.engine().results(Sums.total(peers.allGather(sums.toBytes())), score.examples()));
  }
}
