package dev.millrace.train.engine.inputs;

import java.util.Arrays;
import java.util.function.IntConsumer;

/// The tokens of one feature in a batch. Each different token is listed once, so a step fetches and
/// updates its row once.
final class Tokens implements IntConsumer {
  private static final int SPREAD = 0x9e3779b9;

  final int examples;
  int count;
  // For each token: its place among the different ones, its example, and what it is multiplied by.
  int[] places;
  int[] owners;
  float[] factors = {};

  int[] different = {};
  int differentCount;

  /// The example whose tokens are being added.
  int example;

  private final boolean dropsMissing;

  Tokens(int examples, boolean dropsMissing) {
    this.examples = examples;
    this.places = new int[examples + 1];
    this.owners = new int[examples + 1];
    this.dropsMissing = dropsMissing;
  }

  @Override
  public void accept(int token) {
    if (count == places.length) {
      places = Arrays.copyOf(places, 2 * count);
      owners = Arrays.copyOf(owners, 2 * count);
    }
    places[count] = token;
    owners[count] = example;
    count += dropsMissing && token == TokenSource.MISSING ? 0 : 1;
  }

  /// Ends the adding.
  ///
  /// @param size the number of tokens that there can be
  Tokens finish(int size, float strength) {
    factors = new float[count];
    for (int first = 0, end; first < count; first = end) {
      end = first + 1;
      while (end < count && owners[end] == owners[first]) {
        end++;
      }
      factors[first] = strength;
      if (end > first + 1) {
        Arrays.fill(factors, first, end, strength / (float) Math.sqrt(end - first));
      }
    }
    different = new int[Math.min(size, count)];
    // An open-addressed table of one more than each token's place.
    var slots = new int[4 * Integer.highestOneBit(different.length + 1)];
    int shift = Integer.numberOfLeadingZeros(slots.length) + 1;
    for (int t = 0; t < count; t++) {
      int token = places[t];
      int slot = (token * SPREAD) >>> shift;
      while (slots[slot] != 0 && different[slots[slot] - 1] != token) {
        slot = (slot + 1) & (slots.length - 1);
      }
      if (slots[slot] == 0) {
        different[differentCount++] = token;
        slots[slot] = differentCount;
      }
      places[t] = slots[slot] - 1;
    }
    return this;
  }
}
