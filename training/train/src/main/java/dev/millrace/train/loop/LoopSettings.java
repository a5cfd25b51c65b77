package dev.millrace.train.loop;

import dev.millrace.Dataset;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.train.metric.Monitor;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/// What one call of `fit` is asked to do. `Fit` documents the settings.
///
/// @param checkpointEvery the steps between checkpoints, or 0 for one each minute
/// @param batchSizeIsScaled whether the user has shown that they know the batch size to be global
public record LoopSettings(
    int epochs,
    long maxSteps,
    long stepsPerEpoch,
    @Nullable Dataset<Batch<Row>> validation,
    Map<Integer, Double> classWeights,
    @Nullable String exampleWeights,
    Monitor monitor,
    int patience,
    boolean restoresBestWeights,
    @Nullable DataFile checkpoints,
    long checkpointEvery,
    int keptCheckpoints,
    @Nullable DataFile tensorBoard,
    boolean batchSizeIsScaled) {
  /// Identifies the settings that change the result, for a checkpoint. The text must never change.
  String id() {
    return (classWeights.isEmpty() ? "" : ", class weights " + new TreeMap<>(classWeights))
        + (stepsPerEpoch == Long.MAX_VALUE ? "" : ", epochs of " + stepsPerEpoch + " steps")
        + (exampleWeights == null ? "" : ", weights '" + exampleWeights + "'");
  }

  /// Returns the other settings on which all workers must agree.
  String sharedByWorkers() {
    return List.of(
            epochs,
            maxSteps,
            patience,
            monitor.metric(),
            checkpointEvery,
            checkpoints != null,
            validation != null)
        .toString();
  }
}
