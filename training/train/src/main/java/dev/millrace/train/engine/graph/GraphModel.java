package dev.millrace.train.engine.graph;

import static java.util.stream.Collectors.joining;

import dev.millrace.stored.Fingerprint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.train.cluster.Placement;
import dev.millrace.train.engine.Engine;
import dev.millrace.train.engine.Labelling;
import dev.millrace.train.engine.ModelDefinition;
import dev.millrace.train.engine.inputs.Encoding;
import dev.millrace.train.engine.inputs.ModelInputs;
import dev.millrace.train.engine.inputs.TableRule;
import dev.millrace.train.engine.layers.ForwardPass;
import dev.millrace.train.engine.layers.LayerDefinition;
import dev.millrace.train.engine.layers.LayerValues;
import dev.millrace.train.metric.ClassScorer;
import dev.millrace.train.metric.NumberScorer;
import dev.millrace.train.metric.Scorer;
import java.util.List;

/// A stack of layers, with all that is needed to train it.
///
/// @param inputs how the features are encoded, or empty to read every feature but the label as it
///   is
/// @param metrics the names of what is measured beside the loss
public record GraphModel(
    List<LayerDefinition> layers,
    List<Encoding> inputs,
    UpdateRule optimizer,
    LossFunction loss,
    List<String> metrics,
    TableRule tables)
    implements ModelDefinition {
  /// Makes a model with no embedded features.
  public GraphModel(
      List<LayerDefinition> layers,
      List<Encoding> inputs,
      UpdateRule optimizer,
      LossFunction loss,
      List<String> metrics) {
    this(layers, inputs, optimizer, loss, metrics, TableRule.NONE);
  }

  boolean accuracy() {
    return metrics.contains(Scorer.ACCURACY);
  }

  @Override
  public boolean takesAnyLength(String feature) {
    return inputs.stream()
        .anyMatch(input -> input.takesAnyLength() && input.feature().equals(feature));
  }

  ModelInputs inputsFor(Batch<Row> sample, Labelling labelling) {
    int rank =
        sample.names().stream()
            .filter(name ->
                inputs.isEmpty() ? !labelling.uses(name) : name.equals(inputs.getFirst().feature()))
            .mapToInt(name -> sample.get(name).shape().rank() - 1)
            .findFirst()
            .orElse(0);
    return new ModelInputs(inputs, sample, labelling, LayerDefinition.takeAnySteps(layers, rank));
  }

  /// Returns the scorer of outputs of the given shape.
  Scorer scorer(Shape output) {
    return loss.isForAmounts()
        ? new NumberScorer(output.size())
        : new ClassScorer(
            loss.isBinary() ? 2 : output.size(),
            loss.isBinary(),
            loss.takesLogits(),
            metrics.contains("auc") || metrics.contains("pr_auc"));
  }

  @Override
  public Engine start(Batch<Row> sample, Labelling labelling, long seed, Placement placement) {
    return new GraphEngine(this, sample, labelling, seed, placement);
  }

  @Override
  public String id() {
    return layersAndTraining()
        + tables.id()
        + (inputs.isEmpty()
            ? ""
            : ", inputs "
                + Fingerprint.ofElements(inputs.stream().map(Encoding::identity).toList())
                    .orElseThrow());
  }

  private String layersAndTraining() {
    return layers.stream().map(LayerDefinition::id).collect(joining(" -> "))
        + ", "
        + optimizer.id()
        + ", "
        + loss.name();
  }

  /// Adds all the layers to `forward`, and returns the last one's output.
  LayerValues build(ForwardPass forward, LayerValues input) {
    LayerValues values = input;
    for (LayerDefinition layer : layers) {
      values = layer.build(forward, values);
    }
    return values;
  }

  @Override
  public String toString() {
    return layersAndTraining();
  }
}
