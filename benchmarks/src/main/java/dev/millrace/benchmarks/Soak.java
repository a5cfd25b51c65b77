package dev.millrace.benchmarks;

import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Activation.SOFTMAX;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Layer.dropout;
import static dev.millrace.train.Loss.SPARSE_CATEGORICAL_CROSSENTROPY;
import static dev.millrace.train.Optimizer.adam;
import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.Layer;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.Model;
import dev.millrace.train.Sequential;
import dev.millrace.train.Trainer;
import java.io.File;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/// Trains, and opens 100,000 short-lived iterators, for `-Dminutes=20`. Prints what the process
/// holds after each twentieth of that.
final class Soak {
  private static final int ROUNDS = 20;
  private static final int ITERATORS = 5000;

  private Soak() {}

  static void run(String data) {
    long roundNanos = TimeUnit.MINUTES.toNanos(Integer.getInteger("minutes", 20)) / ROUNDS;
    Dataset<Row> rows =
        TfRecords.read(data + "/records").map(Examples.parser(Workloads.FEATURES, Workloads.LABEL));
    Dataset<Batch<Row>> shuffled = rows.globalShuffle().batch(64).prefetch();
    List<Dataset<Batch<Row>>> kinds = List.of(shuffled, rows.shuffle(9).batch(4).prefetch());
    Model model =
        Sequential.of(dense(32, RELU), Layer.batchNormalization(), dropout(0.1), dense(10, SOFTMAX))
            .compile(adam(), SPARSE_CATEGORICAL_CROSSENTROPY);
    System.out.println(
        "| round | steps | iterators | resident MB | threads | descriptors |\n"
            + "| --- ".repeat(6)
            + "|");
    try (Trainer trainer = MirroredStrategy.onCpus(2).trainer(model)) {
      for (int round = 1; round <= ROUNDS; round++) {
        long end = System.nanoTime() + roundNanos;
        for (int i = 0; i < ITERATORS; i++) {
          DatasetIterator<Batch<Row>> pass = kinds.get(i % 2).iterator();
          Bench.sink = pass.next().size();
          // One in fifty is abandoned, as by `break`.
          if (i % 100 > 1) {
            pass.close();
          }
        }
        long steps;
        do {
          steps =
              trainer
                  .fit(shuffled.take(200), Workloads.LABEL, epochs(2).validation(shuffled.take(5)))
                  .getLast()
                  .training()
                  .step();
        } while (System.nanoTime() - end < 0);
        System.out.printf(
            Locale.ROOT,
            "| %d | %,d | %,d | %d | %d | %d |%n",
            round,
            steps,
            round * ITERATORS,
            Bench.status("VmRSS").orElseThrow() / 1024,
            Bench.status("Threads").orElseThrow(),
            requireNonNull(new File("/proc/self/fd").list()).length);
      }
    }
  }
}
