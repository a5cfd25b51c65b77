package dev.millrace.auto;

import static java.util.stream.Collectors.joining;

import dev.millrace.Dataset;
import dev.millrace.auto.infer.Choices;
import dev.millrace.auto.infer.InferredProblem;
import dev.millrace.auto.infer.Target;
import dev.millrace.auto.run.HeldOutChecks;
import dev.millrace.format.DataReader;
import dev.millrace.format.Formats;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.ShuffleKind;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.train.Model;
import java.util.List;
import java.util.Optional;

/// A learning problem that was inferred from data: what to predict, which features to read and how,
/// and a model for that. It is immutable.
///
/// ```java
/// Problem problem = Problem.infer("train.csv", "survived");
/// try (Trainer trainer = Strategy.oneDevice().trainer(problem.model())) {
///   trainer.fit(problem.rows().batch(32).prefetch(), problem.label(), Fit.epochs(5));
///   trainer.export("saved_model");
/// }
/// ```
///
/// It makes the choices that `millrace train` makes, and logs the same warnings. Later releases may
/// choose better encodings and models.
public final class Problem {
  private final DataReader data;
  private final InferredProblem inferred;

  private Problem(String path, Choices choices) {
    this.data = Formats.open(List.of(path), ReadSettings.defaults());
    new HeldOutChecks(data, Optional.empty()).run();
    this.inferred = InferredProblem.of(data, choices, () -> {});
  }

  /// Reads the data in a file, a folder or a glob once, and infers the problem. Text labels and a
  /// few whole numbers are classes, and other numbers are amounts.
  ///
  /// @param label the feature to predict. For images in class folders it is `"label"`.
  /// @param excluded features that the model must not read
  /// @throws dev.millrace.error.DataException if the data is damaged, or nothing can be learnt from
  ///   it
  public static Problem infer(String path, String label, String... excluded) {
    return new Problem(path, new Choices(label, Target.Task.AUTO, List.of(excluded), null));
  }

  /// Like [#infer], but for a label whose values are classes.
  public static Problem classification(String path, String label, String... excluded) {
    return new Problem(path, new Choices(label, Target.Task.CLASSIFY, List.of(excluded), null));
  }

  /// Like [#infer], but for a label that is an amount.
  public static Problem regression(String path, String label, String... excluded) {
    return new Problem(path, new Choices(label, Target.Task.REGRESS, List.of(excluded), null));
  }

  /// Returns a model that suits the data. It encodes the features itself, so its export takes raw
  /// values.
  public Model model() {
    return inferred.usualArchitecture().build(inferred, 0);
  }

  /// Returns the training rows as the model reads them, in the best shuffle that the data allows.
  public Dataset<Row> rows() {
    return inferred.rows().apply(data, data.bestShuffle());
  }

  /// Returns the rows of other labelled data in the same format, in their stored order, to evaluate
  /// on.
  ///
  /// @throws dev.millrace.error.DataException if it is in another format, or shares files with the
  ///   training data
  public Dataset<Row> validationRows(String path) {
    DataReader other = Formats.open(List.of(path), data.settings());
    InferredProblem.requireSameFormat(data, other);
    new HeldOutChecks(data, Optional.of(other)).run();
    return inferred.rows().apply(other, ShuffleKind.NONE);
  }

  /// Returns the label's key, for `fit` and `evaluate`. A class is given as its index in
  /// [#classes].
  public Feature<?> label() {
    return Feature.floats(inferred.target().name());
  }

  /// Returns the class of each of the model's outputs, or none if the label is an amount.
  public List<String> classes() {
    return inferred.target().classes();
  }

  /// Returns the names of the features that the model reads.
  public List<String> features() {
    return inferred.features();
  }

  /// Returns the number of training examples.
  public long examples() {
    return inferred.examples();
  }

  /// Says, for people, what is done with each feature.
  @Override
  public String toString() {
    return inferred.uses().stream()
        .map(feature -> feature.name() + ": " + feature.use())
        .collect(joining("\n"));
  }
}
