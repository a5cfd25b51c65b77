package dev.millrace.train;

import dev.millrace.engine.Keys;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.tensorflow.Graph;
import org.tensorflow.Session;
import org.tensorflow.proto.ConfigProto;

/// The running copies of one model.
final class Replicas implements AutoCloseable {
  final Inputs inputs;
  final StepGraph step;
  final Session session;

  private final Model model;
  private final Graph graph = new Graph();

  Replicas(Model model, Inputs inputs, Strategy strategy) {
    this.model = model;
    this.inputs = inputs;
    try {
      this.step = new StepGraph(model, inputs, strategy.devices);
      graph.importGraphDef(step.definition);
      this.session =
          new Session(
              graph, ConfigProto.newBuilder().putDeviceCount("CPU", strategy.replicas()).build());
    } catch (RuntimeException e) {
      graph.close();
      throw e;
    }
    session.run(StepGraph.RESET);
    assign(IntStream.range(0, step.weights.size()).mapToObj(this::initial).toList());
  }

  private FloatTensor initial(int index) {
    StepGraph.Weight weight = step.weights.get(index);
    long key = Keys.of(model.seed, 0, index);
    var values = new float[weight.shape().size()];
    for (int i = 0; weight.bound() > 0 && i < values.length; i++) {
      values[i] = (float) ((2 * Keys.unit(key, i) - 1) * weight.bound());
    }
    return FloatTensor.wrap(values, weight.shape().toArray());
  }

  void assign(List<FloatTensor> values) {
    List<Shape> shapes = step.weights.stream().map(StepGraph.Weight::shape).toList();
    List<Shape> given = values.stream().map(Tensor::shape).toList();
    if (!shapes.equals(given)) {
      throw new IllegalArgumentException(
          "the weights have the shapes " + shapes + ", but these have " + given);
    }
    try (var feeds = new Feeds(session)) {
      for (int w = 0; w < values.size(); w++) {
        feeds.whole(step.weights.get(w).value(), values.get(w));
      }
      feeds.run(List.of(), List.of(StepGraph.ASSIGN));
    }
  }

  List<FloatTensor> weights(int replica) {
    try (var feeds = new Feeds(session)) {
      return List.copyOf(
          feeds.run(
              step.weights.stream().map(weight -> weight.copies().get(replica)).toList(),
              List.of()));
    }
  }

  /// Scores a batch and, if `number` is 1 or more, takes the training step of that number on it.
  Score run(Batch<Row> batch, String label, long number) {
    requireRows(batch);
    List<Tensor> features = inputs.read(batch);
    FloatTensor labels = Objective.labels(model.loss, label, batch.get(label), step.output);
    int size = batch.size();
    int share = Math.ceilDiv(size, step.replicas.size());
    var busy = new ArrayList<String>();
    try (var feeds = new Feeds(session)) {
      for (int r = 0; r < step.replicas.size(); r++) {
        StepGraph.Replica replica = step.replicas.get(r);
        // oneDNN aborts the process on an empty batch, so an empty share is one row of no weight.
        boolean idle = (long) r * share >= size;
        int first = idle ? 0 : r * share;
        int count = idle ? 1 : Math.min(share, size - first);
        feed(feeds, replica, features, first, count, number);
        feeds.rows(replica.labels(), labels, first, count);
        feeds.whole(replica.scale(), FloatTensor.scalar(idle ? 0 : 1f / size));
        if (!idle) {
          busy.add(replica.totals());
        }
      }
      if (number > 0) {
        feeds.whole(StepGraph.STEP_SIZE, FloatTensor.scalar(model.optimizer.stepSize(number)));
      }
      List<FloatTensor> totals =
          feeds.run(busy, number > 0 ? List.of(StepGraph.UPDATE) : List.of());
      return new Score(
          size,
          totals.stream().mapToDouble(sums -> sums.get(0)).sum(),
          totals.stream().mapToDouble(sums -> sums.get(1)).sum(),
          model.accuracy);
    }
  }

  private static void requireRows(Batch<Row> batch) {
    if (batch.isEmpty()) {
      throw new DataException("a batch has no rows");
    }
  }

  FloatTensor predict(Batch<Row> batch) {
    requireRows(batch);
    StepGraph.Replica first = step.replicas.getFirst();
    try (var feeds = new Feeds(session)) {
      feed(feeds, first, inputs.read(batch), 0, batch.size(), 0);
      return feeds.run(List.of(first.prediction()), List.of()).getFirst();
    }
  }

  private void feed(
      Feeds feeds,
      StepGraph.Replica replica,
      List<Tensor> features,
      int first,
      int count,
      long number) {
    for (int i = 0; i < features.size(); i++) {
      feeds.rows(replica.inputs().get(i), features.get(i), first, count);
    }
    if (replica.randomness() != null) {
      feeds.longs(
          replica.randomness(),
          Keys.of(model.seed, 1, number),
          first,
          (long) first + count,
          number > 0 ? 1 : 0);
    }
  }

  @Override
  public void close() {
    session.close();
    graph.close();
  }
}
