package dev.millrace.train.loop;

import dev.millrace.tensor.FloatTensor;
import dev.millrace.train.metric.Monitor;
import dev.millrace.train.state.EpochResult;
import dev.millrace.train.state.TrainingState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/// The finished epochs of a run, and the weights of the best one if they are to be restored.
final class EpochHistory {
  private final boolean keepsBestWeights;
  private final Monitor monitor;
  private final List<EpochResult> epochs = new ArrayList<>();
  private List<FloatTensor> bestWeights = List.of();

  EpochHistory(boolean keepsBestWeights, Monitor monitor) {
    this.monitor = monitor;
    this.keepsBestWeights = keepsBestWeights;
  }

  void restore(TrainingState saved) {
    epochs.addAll(saved.history());
    bestWeights = keepsBestWeights ? saved.bestWeights() : List.of();
  }

  /// Adds an epoch, and asks for the weights if it is the best so far.
  void add(EpochResult epoch, Supplier<List<FloatTensor>> weights) {
    epochs.add(epoch);
    if (keepsBestWeights && epochsSinceBest() == 0) {
      bestWeights = weights.get();
    }
  }

  List<EpochResult> epochs() {
    return Collections.unmodifiableList(epochs);
  }

  /// Returns the weights of the best epoch, or none if they are not kept.
  List<FloatTensor> bestWeights() {
    return bestWeights;
  }

  boolean isBeatenBy(EpochResult other) {
    return other.cost(monitor) < epochs.get(bestIndex()).cost(monitor);
  }

  /// Returns how many epochs in a row have been no better.
  int epochsSinceBest() {
    return epochs.isEmpty() ? 0 : epochs.size() - 1 - bestIndex();
  }

  private int bestIndex() {
    return IntStream.range(0, epochs.size())
        .boxed()
        .min(Comparator.comparingDouble(i -> epochs.get(i).cost(monitor)))
        .orElse(0);
  }
}
