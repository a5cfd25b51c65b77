package dev.millrace.benchmarks;

import dev.millrace.Dataset;
import dev.millrace.InputCheckpoint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import java.util.ArrayList;
import java.util.Locale;
import java.util.function.Supplier;

/// What the global shuffle and resuming cost.
final class ResumeChecks {
  private static final int PLACES = 8;

  private ResumeChecks() {}

  static void run(String data) {
    Checks.compare(
        "`images` with `globalShuffle` against streamed",
        Bench.pass(
            TfRecords.read(data + "/images")
                .map(Examples.parser(Workloads.JPEG, Workloads.LABEL))
                .map(Workloads.to224())
                .globalShuffle()
                .batch(32)
                .prefetch()),
        Bench.pass(Workloads.images(data)));
    restore("with `globalShuffle`", () -> Workloads.recordsShuffledGlobally(data));
    restore("with a buffer of 10,000", () -> Workloads.records(data));
  }

  /// Times from building the dataset to its first batch, at places all through an epoch.
  private static void restore(String order, Supplier<Dataset<Batch<Row>>> dataset) {
    long batches = dataset.get().count();
    var saved = new ArrayList<byte[]>();
    try (var pass = dataset.get().iterator()) {
      for (long batch = 0; pass.hasNext(); batch++, pass.next()) {
        if ((batches - 1 - batch) % (batches / PLACES) == 0) {
          saved.add(pass.checkpoint().toBytes());
        }
      }
    }
    long slowest = 0;
    for (byte[] checkpoint : saved) {
      long began = System.nanoTime();
      try (var pass = dataset.get().iterator()) {
        pass.restore(InputCheckpoint.fromBytes(checkpoint));
        Bench.sink = pass.next().size();
        slowest = Math.max(slowest, System.nanoTime() - began);
      }
    }
    System.out.printf(
        Locale.ROOT,
        "| The slowest restore of `records` %s, and its largest checkpoint | %,d ms, %,d bytes | | |%n",
        order,
        slowest / 1_000_000,
        saved.stream().mapToInt(bytes -> bytes.length).max().orElseThrow());
  }
}
