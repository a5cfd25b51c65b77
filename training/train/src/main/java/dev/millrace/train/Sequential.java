package dev.millrace.train;

import static java.util.stream.Collectors.joining;

import dev.millrace.train.engine.graph.GraphModel;
import dev.millrace.train.engine.graph.LossFunction;
import dev.millrace.train.engine.inputs.Encoding;
import dev.millrace.train.state.ModelNotes;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/// A stack of layers. It is immutable.
///
/// ```java
/// var model = Sequential.of(dense(32, RELU), dense(2, SOFTMAX))
///     .compile(adam(), SPARSE_CATEGORICAL_CROSSENTROPY, ACCURACY);
/// try (var trainer = Strategy.oneDevice().trainer(model)) {
///   trainer.fit(batches, label, epochs(3));
///   trainer.export("saved_model");
/// }
/// ```
///
/// Shapes are taken from the first batch.
public final class Sequential {
  private final List<Layer> layers;
  private final List<ModelInput> inputs;

  private Sequential(List<Layer> layers, List<ModelInput> inputs) {
    this.layers = List.copyOf(layers);
    this.inputs = List.copyOf(inputs);
  }

  /// Returns a stack of these layers. Its input is every feature but the label, as float32: one
  /// feature in its own shape, or several flattened and side by side.
  public static Sequential of(Layer... layers) {
    return of(List.of(layers));
  }

  /// Like [#of(Layer...)], but for a list.
  public static Sequential of(List<Layer> layers) {
    if (layers.isEmpty()) {
      throw new IllegalArgumentException("a model needs at least one layer");
    }
    return new Sequential(layers, List.of());
  }

  /// Returns this stack reading only these features, each as its encoding says.
  public Sequential inputs(List<ModelInput> encodings) {
    List<String> names = encodings.stream().map(input -> input.encoding.feature()).toList();
    if (names.isEmpty() || Set.copyOf(names).size() < names.size()) {
      throw new IllegalArgumentException(
          "the inputs must be one or more different features, but are " + names);
    }
    return new Sequential(layers, encodings);
  }

  /// Returns the model that trains this stack.
  public Model compile(Optimizer optimizer, Loss loss, Metric... metrics) {
    LossFunction function = LossFunction.valueOf(loss.name());
    for (Metric metric : metrics) {
      if (metric.isForAmounts() != function.isForAmounts()) {
        throw new IllegalArgumentException(
            "a model that predicts "
                + (function.isForAmounts() ? "numbers" : "classes")
                + " has no "
                + metric.key());
      }
    }
    return new Model(
        new GraphModel(
            layers.stream().map(layer -> layer.definition).toList(),
            inputs.stream().<Encoding>map(input -> input.encoding).toList(),
            optimizer.rule(),
            function,
            Stream.of(metrics).map(Metric::key).toList()),
        0,
        ModelNotes.NONE);
  }

  @Override
  public String toString() {
    return layers.stream().map(Layer::toString).collect(joining(" -> "));
  }
}
