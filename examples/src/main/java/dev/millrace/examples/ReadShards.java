package dev.millrace.examples;

import static dev.millrace.Parallelism.AUTOTUNE;
import static dev.millrace.tensor.Feature.int64;

import dev.millrace.Dataset;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;

/// Reads shuffled batches of labels. Takes a glob of TFRecord files.
public final class ReadShards {
  private ReadShards() {}

  public static void main(String[] args) {
    var label = int64("label");
    var batches =
        Dataset.listFiles(args[0])
            .shuffleAll()
            .interleave(TfRecords::read, AUTOTUNE)
            .map(Examples.parser(label))
            .shuffle(10_000)
            .batch(64)
            .prefetch();
    System.out.println(batches.first().get(label).shape());
  }
}
