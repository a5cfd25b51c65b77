package dev.millrace.examples;

import static dev.millrace.tensor.Feature.floats;

import dev.millrace.Dataset;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.PerReplica;
import dev.millrace.train.Reduction;

/// Divides tensor slices among four replicas, and takes their mean in a loop of its own.
public final class DistributedSlices {
  private DistributedSlices() {}

  public static void main(String[] args) {
    var x = floats("x");
    var strategy = MirroredStrategy.onCpus(4);
    var dataset =
        Dataset.fromTensorSlices(Row.of(x, FloatTensor.of(1, 2, 3, 4, 5, 6, 7, 8, 9))).batch(5);

    for (PerReplica<Batch<Row>> batches : strategy.distribute(dataset)) {
      // A replica's batch may be short or empty, so each gives a sum and a count, and not a mean.
      PerReplica<FloatTensor> sums =
          strategy.run(
              batches,
              (_, batch) ->
                  FloatTensor.of(
                      (float) batch.stream().mapToDouble(row -> row.get(x).get()).sum(),
                      batch.size()));
      FloatTensor total = strategy.reduce(Reduction.SUM, sums);
      System.out.println(
          batches.values().stream().map(Batch::size).toList()
              + " mean "
              + total.get(0) / total.get(1));
    }
  }
}
