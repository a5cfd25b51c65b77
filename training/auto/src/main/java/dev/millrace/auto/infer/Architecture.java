package dev.millrace.auto.infer;

import dev.millrace.format.UsageException;
import dev.millrace.tensor.Shape;
import dev.millrace.train.Metric;
import dev.millrace.train.Model;
import dev.millrace.train.Padding;
import dev.millrace.train.engine.ModelAccess;
import dev.millrace.train.engine.graph.GraphModel;
import dev.millrace.train.engine.graph.LossFunction;
import dev.millrace.train.engine.graph.UpdateRule;
import dev.millrace.train.engine.inputs.Embedded;
import dev.millrace.train.engine.inputs.TableRule;
import dev.millrace.train.engine.layers.ActivationOp;
import dev.millrace.train.engine.layers.LayerDefinition;
import dev.millrace.train.engine.layers.LayerOps;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The models that `train` builds itself.
public enum Architecture {
  /// Dense layers on embeddings, beside a linear model on the same tokens. It is the default for
  /// tables.
  WIDE_AND_DEEP,
  MLP,
  CNN;

  /// What the user has said about the model.
  ///
  /// @param hidden the sizes of the hidden dense layers, or none for the default
  /// @param learningRate null for the default
  public record Sizes(List<Integer> hidden, @Nullable Double learningRate) {
    public static final Sizes DEFAULT = new Sizes(List.of(), null);
  }

  private static final int HIDDEN_UNITS = 128;
  private static final double LEARNING_RATE = 0.001;

  /// Convolution and pooling go on while both sides are at least this.
  private static final int SMALLEST_SIDE = 10;

  /// With more classes, the areas under their curves would slow each step.
  private static final int MOST_RANKED_CLASSES = 100;

  // These settings of the default model were chosen on public tables; see docs/performance.md.
  private static final double TABLE_LEARNING_RATE = 0.002;
  private static final double DECAY_STEPS = 1000;
  private static final float EMBEDDING_RATE = 0.05f;
  private static final float DIRECT_RATE = 0.1f;
  private static final float WEIGHT_DECAY = 0.1f;
  private static final double RIDGE = 1f;

  public static Architecture usualFor(InferredProblem problem) {
    return problem.image().isPresent() ? CNN : WIDE_AND_DEEP;
  }

  /// Returns the names of what is measured beside the loss.
  public static List<String> metricsFor(Target target) {
    int classes = target.classes().size();
    return (classes == 0
            ? Stream.of(Metric.MAE, Metric.RMSE, Metric.R2)
            : Stream.of(
                Metric.ACCURACY,
                Metric.AUC,
                Metric.PR_AUC,
                Metric.PRECISION,
                Metric.RECALL,
                Metric.F1,
                Metric.TOP_3_ACCURACY,
                Metric.TOP_5_ACCURACY))
        .filter(metric ->
            switch (metric) {
              case AUC, PR_AUC -> classes <= MOST_RANKED_CLASSES;
              case TOP_3_ACCURACY -> classes > 3;
              case TOP_5_ACCURACY -> classes > 5;
              default -> true;
            })
        .map(Metric::key)
        .toList();
  }

  public Model build(InferredProblem problem, Sizes sizes, long seed) {
    Target target = problem.target();
    var layers = new ArrayList<LayerDefinition>(this == CNN ? convolutions(problem) : List.of());
    layers.add(LayerOps.flatten());
    (sizes.hidden.isEmpty() ? List.of(HIDDEN_UNITS) : sizes.hidden)
        .forEach(units -> layers.add(LayerOps.dense(units, ActivationOp.RELU)));

    layers.add(
        target.isClassifier()
            ? LayerOps.dense(target.classes().size(), ActivationOp.SOFTMAX)
            : LayerOps.dense(1, ActivationOp.LINEAR));
    double rate =
        Objects.requireNonNullElse(
            sizes.learningRate, this == WIDE_AND_DEEP ? TABLE_LEARNING_RATE : LEARNING_RATE);
    TableRule tables =
        problem.inputs().stream().anyMatch(Embedded.class::isInstance)
            ? tableRule(problem, rate)
            : TableRule.NONE;
    if (tables.outputs() > 0) {
      layers.add(LayerOps.addDirect());
    }
    if (!target.isClassifier()) {
      layers.add(LayerOps.rescaling(target.deviation(), target.mean()));
    }
    var model =
        new GraphModel(
            layers,
            problem.inputs(),
            this == WIDE_AND_DEEP
                ? decaying(rate)
                : new UpdateRule(true, String.valueOf(rate), _ -> rate, 0, 0, 0, 0),
            target.isClassifier()
                ? LossFunction.SPARSE_CATEGORICAL_CROSSENTROPY
                : LossFunction.MEAN_SQUARED_ERROR,
            metricsFor(target),
            tables);
    return ModelAccess.to(Model.class).of(model).withSeed(seed);
  }

  private static List<LayerDefinition> convolutions(InferredProblem problem) {
    Shape image =
        problem.image().orElseThrow(() -> new UsageException("--model cnn needs images; use mlp"));
    var layers = new ArrayList<LayerDefinition>();
    int side = Math.min(image.dim(0), image.dim(1));
    int filters = 16;
    do {
      layers.add(LayerOps.conv2D(filters, 3, 1, Padding.SAME.name(), ActivationOp.RELU));
      layers.add(LayerOps.maxPooling2D(Math.min(2, side)));
      side /= 2;
      filters = Math.min(64, 2 * filters);
    } while (side >= SMALLEST_SIDE);
    return layers;
  }

  /// Returns AdamW whose rate falls as the root of the steps grows. That needs no knowledge of when
  /// the run will end.
  private static UpdateRule decaying(double rate) {

    return new UpdateRule(
        true,
        rate + " / sqrt(1 + step / " + DECAY_STEPS + ")",
        step -> rate / Math.sqrt(1 + step / DECAY_STEPS),
        0,
        WEIGHT_DECAY,
        0,
        0);
  }

  private static TableRule tableRule(InferredProblem problem, double rate) {
    Target target = problem.target();
    var faster = (float) (rate / TABLE_LEARNING_RATE);
    return new TableRule(
        EmbeddedColumns.directOutputs(target),
        faster * EMBEDDING_RATE,
        faster * DIRECT_RATE,
        target.isClassifier() ? 1 : (float) (0.5f / target.deviation() / target.deviation()),
        RIDGE / problem.examples());
  }
}
