package dev.millrace.auto.run;

import dev.millrace.Statistics;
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
  /// @param kept the epoch whose weights the model has
  record Outcome(
      TrainingJob job,
      List<Epoch> history,
      Epoch kept,
      Assessment assessment,
      Optional<Statistics> input) {}

  void surveyedRecord();

  /// Called before the first step. Returns `fit` with any listeners that the observer needs.
  Fit starting(TrainingJob job, Fit fit);

  /// Returns the page that is written to `report.html`.
  String report(Outcome outcome);

  /// Called on the chief, once everything has been written.
  void finished(Outcome outcome, Map<String, @Nullable Object> metrics);
}
