package dev.millrace.examples;

import static dev.millrace.tensor.Feature.int64;

import dev.millrace.InputCheckpoint;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;

/// Stops a global shuffle after one batch, and goes on from there. Takes shards with a `label`.
public final class ResumedInput {
  private ResumedInput() {}

  public static void main(String[] args) {
    var label = int64("label");
    var parser = Examples.parser(label);
    var dataset = TfRecords.read(args[0]).map(parser).globalShuffle().batch(64).prefetch();

    try (var iterator = dataset.iterator()) {
      iterator.next();
      byte[] saved = iterator.checkpoint().toBytes();
      try (var resumed = dataset.iterator()) {
        resumed.restore(InputCheckpoint.fromBytes(saved));
        System.out.println(
            resumed.next().equals(iterator.next()) ? "the same batch" : "another batch");
      }
    }
  }
}
