package dev.millrace.auto.infer;

import dev.millrace.format.UsageException;
import dev.millrace.tensor.Shape;
import dev.millrace.train.Activation;
import dev.millrace.train.Layer;
import dev.millrace.train.Loss;
import dev.millrace.train.Metric;
import dev.millrace.train.Model;
import dev.millrace.train.Optimizer;
import dev.millrace.train.Padding;
import dev.millrace.train.Sequential;
import java.util.ArrayList;

/// The models that `--model` names.
public enum Architecture {
  MLP,
  CNN;

  private static final int HIDDEN_UNITS = 128;

  /// Convolution and pooling go on while both sides are at least this.
  private static final int SMALLEST_SIDE = 10;

  public Model build(InferredProblem problem, long seed) {
    var layers = new ArrayList<Layer>();
    if (this == CNN) {
      Shape image =
          problem
              .image()
              .orElseThrow(() -> new UsageException("--model cnn needs images; use mlp"));
      int side = Math.min(image.dim(0), image.dim(1));
      int filters = 16;
      do {
        layers.add(Layer.conv2D(filters, 3, 1, Padding.SAME, Activation.RELU));
        layers.add(Layer.maxPooling2D(Math.min(2, side)));
        side /= 2;
        filters = Math.min(64, 2 * filters);
      } while (side >= SMALLEST_SIDE);
    }
    layers.add(Layer.flatten());
    layers.add(Layer.dense(HIDDEN_UNITS, Activation.RELU));
    Target target = problem.target();
    if (target.isClassifier()) {
      layers.add(Layer.dense(target.classes().size(), Activation.SOFTMAX));
      return Sequential.of(layers)
          .inputs(problem.inputs())
          .compile(Optimizer.adam(), Loss.SPARSE_CATEGORICAL_CROSSENTROPY, Metric.ACCURACY)
          .withSeed(seed);
    }
    layers.add(Layer.dense(1));
    layers.add(Layer.rescaling(target.deviation(), target.mean()));
    return Sequential.of(layers)
        .inputs(problem.inputs())
        .compile(Optimizer.adam(), Loss.MEAN_SQUARED_ERROR)
        .withSeed(seed);
  }
}
