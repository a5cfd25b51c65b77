package dev.millrace.train;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Holds a model's weights in TensorFlow, and trains, evaluates and exports them. One thread trains
/// it at a time, and the caller closes it. See [Sequential] for an example.
///
/// The weights are made when the first batch shows their shapes. Given the same batches and seed,
/// they come out the same on the same machine.
public final class Trainer implements AutoCloseable {
  private final Model model;
  private final Strategy strategy;
  private volatile @Nullable Replicas replicas;
  private @Nullable List<FloatTensor> givenWeights;
  private long steps;
  private long epochs;
  private long passes;
  private boolean closed;

  Trainer(Model model, Strategy strategy) {
    TensorFlowRuntime.prepare();
    this.model = model;
    this.strategy = strategy;
  }

  /// Trains on `batches`, and returns the outcome of each epoch. A second call goes on from the
  /// first, with the dataset's next epochs.
  ///
  /// @throws DataException if the input fails or does not fit the model
  /// @throws ArithmeticException if the loss stops being a finite number
  public List<Epoch> fit(Dataset<Batch<Row>> batches, Feature<?> label, Fit fit) {
    if (batches.cardinality().isInfinite()
        && fit.stepsPerEpoch == Long.MAX_VALUE
        && fit.maxSteps == Long.MAX_VALUE) {
      throw new IllegalArgumentException(
          "the dataset never ends; set stepsPerEpoch or maxSteps, or leave repeat() out");
    }
    var history = new ArrayList<Epoch>();
    DatasetIterator<Batch<Row>> pass = batches.iterator(passes++);
    try {
      while (history.size() < fit.epochs && steps < fit.maxSteps) {
        if (!history.isEmpty() && !pass.hasNext()) {
          pass = batches.iterator(passes++);
        }
        Progress training = epoch(pass, label.name(), fit);
        var epoch =
            new Epoch(training, fit.validation == null ? null : evaluate(fit.validation, label));
        history.add(epoch);
        fit.onEpoch.accept(epoch);
      }
    } finally {
      pass.close();
    }
    return List.copyOf(history);
  }

  private Progress epoch(DatasetIterator<Batch<Row>> pass, String label, Fit fit) {
    long began = System.nanoTime();
    long waited = 0;
    Score score = new Score(0, 0, 0, false);
    Progress progress = null;
    epochs++;
    for (long taken = 0; taken < fit.stepsPerEpoch && steps < fit.maxSteps; taken++) {
      long asked = System.nanoTime();
      if (!pass.hasNext()) {
        break;
      }
      Batch<Row> batch = pass.next();
      waited += System.nanoTime() - asked;
      score = score.plus(replicasFor(batch, label).run(batch, label, steps + 1));
      steps++;
      if (!Double.isFinite(score.loss())) {
        throw new ArithmeticException(
            "the loss is "
                + score.loss()
                + " at step "
                + steps
                + ": the inputs hold NaN, infinite or very large values, or the learning rate is too high");
      }
      progress = new Progress(epochs, steps, score, System.nanoTime() - began, waited);
      fit.onStep.accept(progress);
    }
    if (progress == null) {
      throw new DataException("the training data has no batches");
    }
    return progress;
  }

  /// Returns the score on epoch 0 of `batches`, without dropout.
  public Score evaluate(Dataset<Batch<Row>> batches, Feature<?> label) {
    if (batches.cardinality().isInfinite()) {
      throw new IllegalArgumentException("the dataset to evaluate on never ends; call take first");
    }
    Score score = new Score(0, 0, 0, false);
    try (DatasetIterator<Batch<Row>> pass = batches.iterator(0)) {
      while (pass.hasNext()) {
        Batch<Row> batch = pass.next();
        score = score.plus(replicasFor(batch, label.name()).run(batch, label.name(), 0));
      }
    }
    if (score.examples() == 0) {
      throw new DataException("the data to evaluate on has no batches");
    }
    return score;
  }

  /// Returns the model's output for each row of a batch, which needs no label.
  public FloatTensor predict(Batch<Row> batch) {
    return built().predict(batch);
  }

  /// Returns the model's output for each example, lazily, while this trainer is open.
  public Dataset<FloatTensor> predict(Dataset<Batch<Row>> batches) {
    var _ = built();
    return Dataset.unbatch(
        batches.map(batch -> {
          FloatTensor outputs = predict(batch);
          return IntStream.range(0, batch.size()).mapToObj(outputs::slice).toList();
        }));
  }

  /// Returns copies of the weights in the order and layout of Keras' `get_weights`.
  public List<FloatTensor> weights() {
    return built().weights(0);
  }

  /// Replaces the weights, now or, before the first batch, when they are made.
  public void setWeights(List<FloatTensor> weights) {
    if (replicas == null) {
      givenWeights = List.copyOf(weights);
    } else {
      built().assign(weights);
    }
  }

  /// Writes a SavedModel to `folder`, in place of any that is there. It appears only when complete.
  ///
  /// Its `serving_default` signature has one input for each feature, named after it: float32,
  /// float64 if its [Encoding] says so, or string for text. Its one output is called `output`.
  public void export(Path folder) {
    Export.write(model, built().inputs, weights(), folder);
  }

  Replicas built() {
    Replicas ready = replicas;
    if (ready == null) {
      throw new IllegalStateException(
          closed
              ? "the trainer is closed"
              : "the model has no weights yet; call fit or evaluate first");
    }
    return ready;
  }

  private Replicas replicasFor(Batch<Row> batch, String label) {
    if (replicas == null && !closed) {
      var _ = batch.get(label);
      replicas = new Replicas(model, Inputs.of(model.stack, batch, label), strategy);
      if (givenWeights != null) {
        built().assign(givenWeights);
      }
    }
    return built();
  }

  /// Frees the weights. It may be called again.
  @Override
  public void close() {
    Replicas open = replicas;
    closed = true;
    replicas = null;
    if (open != null) {
      open.close();
    }
  }
}
