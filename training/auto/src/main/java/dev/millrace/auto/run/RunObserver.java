package dev.millrace.auto.run;

import dev.millrace.Pair;
import dev.millrace.Statistics;
import dev.millrace.auto.infer.InferredProblem;
import dev.millrace.format.ShuffleKind;
import dev.millrace.train.Epoch;
import dev.millrace.train.Fit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Is told how a [TrainingRun] goes, so that it can show that.
public interface RunObserver {
  /// What a finished run has to show.
  ///
  /// @param confusion how often each true class was taken for each predicted one
  /// @param confusionOn which data that was counted on: `training` or `validation`
  record Outcome(
      InferredProblem problem,
      List<Epoch> history,
      Map<Pair<Integer, Integer>, Long> confusion,
      String confusionOn,
      Optional<Statistics> input) {}

  void surveyedRecord();

  /// Called before the first step. Returns `fit` with any listeners that the observer needs.
  Fit starting(InferredProblem problem, ShuffleKind shuffle, Fit fit);

  /// Returns the page that is written to `report.html`.
  String report(Outcome outcome);

  /// Called on the chief, once everything has been written.
  void finished(Map<String, @Nullable Object> metrics);
}
