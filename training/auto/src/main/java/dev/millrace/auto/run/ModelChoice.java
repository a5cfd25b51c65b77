package dev.millrace.auto.run;

import static java.util.stream.Collectors.joining;

import dev.millrace.auto.infer.Architecture;
import dev.millrace.auto.infer.Choices;
import dev.millrace.auto.infer.InferredProblem;
import dev.millrace.auto.infer.Target;
import dev.millrace.format.ImageSize;
import dev.millrace.format.UsageException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Feature;
import dev.millrace.train.Model;
import dev.millrace.train.Predictor;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Stream;

/// What `--model` names: an [Architecture], by default the one that suits the data, or a Keras
/// model.
///
/// @param path `given` as this process must open it
public record ModelChoice(String given, String path) {
  private boolean isKeras() {
    return !given.matches("(?i)|mlp|cnn");
  }

  private DataFile graph() {
    return DataFile.of(path).resolve("saved_model.pb");
  }

  public void check() {
    if (isKeras() && !graph().isFile()) {
      throw new UsageException(
          "--model must be mlp, cnn or the folder of an exported Keras model, and there is no "
              + graph());
    }
  }

  /// Identifies the model in a run's folder. A Keras model is identified by its content, so it may
  /// be moved.
  String identity() {
    return isKeras()
        ? Stream.of(graph(), graph().sibling("variables/variables.index"))
            .map(file -> UUID.nameUUIDFromBytes(file.read()).toString())
            .collect(joining(" "))
        : given.toLowerCase(Locale.ROOT);
  }

  /// Returns `choices` with the size of the images that a Keras model takes, unless they have one.
  Choices complete(Choices choices) {
    if (!isKeras() || choices.imageSize() != null) {
      return choices;
    }
    try (var loaded = Predictor.load(path)) {
      return loaded.inputs().stream()
          .map(Feature::shape)
          .filter(shape -> shape.rank() == 3 && shape.size() > 0)
          .map(shape ->
              new Choices(
                  choices.label(),
                  choices.task(),
                  choices.excluded(),
                  new ImageSize(shape.dim(0), shape.dim(1))))
          .findFirst()
          .orElse(choices);
    }
  }

  Model build(InferredProblem problem, Target.Task task, long seed) {
    if (!isKeras()) {
      return (given.isEmpty()
              ? problem.usualArchitecture()
              : Architecture.valueOf(given.toUpperCase(Locale.ROOT)))
          .build(problem, seed);
    }
    if (task == Target.Task.AUTO && problem.target().renumbers()) {
      throw new UsageException(
          "the label's numbers could be classes to renumber from 0, or amounts; say which your model expects with --task classify or --task regress");
    }
    return Model.fromKeras(path).withSeed(seed);
  }
}
