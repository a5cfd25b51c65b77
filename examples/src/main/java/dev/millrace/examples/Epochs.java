package dev.millrace.examples;

import dev.millrace.Dataset;

/// Shows how a plan, an epoch and a seed decide the order.
public final class Epochs {
  private Epochs() {}

  public static void main(String[] args) {
    // Only a plan so far. Nothing has been read.
    var batches = Dataset.range(6).shuffle(6).batch(4);

    System.out.println(batches.toList()); // a pass over epoch 0
    System.out.println(batches.toList()); // epoch 1, in a new order
    System.out.println(batches.withSeed(7).toList()); // another seed
    try (var again = batches.iterator(0)) {
      System.out.println(again.next()); // the first batch of epoch 0 again
    }
  }
}
