package dev.millrace.train.engine.graph;

import static java.util.stream.Collectors.joining;

import dev.millrace.stored.Fingerprint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.train.cluster.Placement;
import dev.millrace.train.engine.Engine;
import dev.millrace.train.engine.ModelDefinition;
import dev.millrace.train.engine.layers.FeatureEncoding;
import dev.millrace.train.engine.layers.ForwardPass;
import dev.millrace.train.engine.layers.LayerDefinition;
import dev.millrace.train.engine.layers.LayerValues;
import java.util.List;

/// A stack of layers, with all that is needed to train it.
///
/// @param inputs how the features are encoded, or empty to read every feature but the label as it
///   is
public record GraphModel(
    List<LayerDefinition> layers,
    List<FeatureEncoding> inputs,
    UpdateRule optimizer,
    LossFunction loss,
    boolean accuracy)
    implements ModelDefinition {
  @Override
  public Engine start(Batch<Row> sample, String label, long seed, Placement placement) {
    return new GraphEngine(this, sample, label, seed, placement);
  }

  @Override
  public String id() {
    return layersAndTraining()
        + (inputs.isEmpty()
            ? ""
            : ", inputs "
                + Fingerprint.ofElements(inputs.stream().map(FeatureEncoding::identity).toList())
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
