package dev.millrace.train;

import dev.millrace.Share;
import dev.millrace.columns.Raw;
import dev.millrace.engine.Keys;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.cluster.Peers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Session;
import org.tensorflow.SessionFunction;
import org.tensorflow.Signature;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/// Runs the [StepGraph] of a [Sequential] model.
final class GraphReplicas implements Replicas {
  final StepGraph step;
  final Session session;
  private final Compiled model;
  private final Inputs inputs;
  private final long seed;
  private final Peers peers;
  private final Batch<Row> sample;
  private final Graph graph = new Graph();
  private final ExecutorService stepper =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().daemon().name("millrace-step").factory());

  GraphReplicas(Compiled model, Batch<Row> sample, String label, long seed, Strategy strategy) {
    this.model = model;
    this.seed = seed;
    this.peers = strategy.peers;
    this.sample = sample;
    try {
      this.inputs = Inputs.of(model.stack(), sample, label);
      this.step = new StepGraph(model, inputs, strategy.devices, peers.workers() > 1);
      graph.importGraphDef(step.definition);
      this.session = new Session(graph, TensorFlowRuntime.config(strategy.devices));
    } catch (RuntimeException e) {
      graph.close();
      throw e;
    }
    List<StepGraph.Stored> all = variables();
    set(all, IntStream.range(0, all.size()).mapToObj(v -> initial(all.get(v), v)).toList());
  }

  private List<StepGraph.Stored> variables() {
    return Stream.concat(step.weights.stream(), step.slots.stream()).toList();
  }

  private FloatTensor initial(StepGraph.Stored variable, int index) {
    long key = Keys.of(seed, 0, index);
    var values = new float[variable.shape().size()];
    Arrays.fill(values, (float) variable.centre());
    for (int i = 0; variable.bound() > 0 && i < values.length; i++) {
      values[i] += (float) ((2 * Keys.unit(key, i) - 1) * variable.bound());
    }
    return FloatTensor.wrap(values, variable.shape().toArray());
  }

  private void set(List<StepGraph.Stored> variables, List<? extends Tensor> values) {
    Replicas.requireShapes(variables.stream().map(StepGraph.Stored::shape).toList(), values);
    try (var feeds = new Feeds(session)) {
      for (int v = 0; v < values.size(); v++) {
        feeds.add(variables.get(v).value(), values.get(v));
      }
      feeds.run(List.of(), variables.stream().map(StepGraph.Stored::assign).toList());
    }
  }

  private List<Tensor> get(List<StepGraph.Stored> variables, int replica) {
    try (var feeds = new Feeds(session)) {
      return feeds.run(
          variables.stream().map(variable -> variable.copies().get(replica)).toList(), List.of());
    }
  }

  @Override
  public void assign(List<FloatTensor> values) {
    set(step.weights, values);
  }

  @Override
  public List<FloatTensor> weights(int replica) {
    return get(step.weights, replica).stream().map(Tensor::toFloats).toList();
  }

  @Override
  public List<Tensor> state() {
    return get(variables(), 0);
  }

  @Override
  public void restore(List<Tensor> state) {
    set(variables(), state);
  }

  @Override
  public Staged stage(Share<Row> share, String label, Map<Integer, Double> classWeights) {
    List<Share<Row>> parts = share.split(step.replicas.size());
    var feeds = new Feeds(session);
    try {
      for (int r = 0; r < parts.size(); r++) {
        Pass.Names names = step.replicas.get(r);
        // oneDNN aborts the process on an empty batch, so an empty share is one row of no weight.
        boolean idle = parts.get(r).batch().isEmpty();
        Batch<Row> batch = idle ? sample : parts.get(r).batch();
        feed(feeds, names, batch);
        FloatTensor labels = Objective.labels(model.loss(), label, batch.get(label), step.output);
        feeds.add(names.labels(), labels);
        feeds.add(
            names.weights(), idle ? FloatTensor.of(0) : Objective.weights(labels, classWeights));
        feeds.add(names.presence(), FloatTensor.scalar(idle ? 0 : 1));
      }
    } catch (RuntimeException e) {
      feeds.close();
      throw e;
    }
    return new Staged() {
      @Override
      public Score train(long number, long rows, long shift) {
        for (int r = 0; r < parts.size() && step.replicas.get(r).random(); r++) {
          int[] places = parts.get(r).places();
          feeds.add(step.replicas.get(r).key(), LongTensor.scalar(Keys.of(seed, 1, number)));
          feeds.add(
              step.replicas.get(r).places(),
              places.length == 0
                  ? LongTensor.of(0)
                  : LongTensor.wrap(
                      IntStream.of(places).mapToLong(place -> place + shift).toArray()));
        }
        feeds.add(StepGraph.SCALE, FloatTensor.scalar(1f / rows));
        feeds.add(StepGraph.RATES, model.optimizer().rates(number));
        return Score.of(rows, update(feeds), model.accuracy());
      }

      @Override
      public Score evaluate() {
        Divergence.requireFinite(
            share.batch(), GraphReplicas.this::reads, GraphReplicas.this::takesNaN);
        return Score.of(
            share.batch().size(),
            feeds.run(step.replicas.stream().map(Pass.Names::evaluation).toList(), List.of()),
            model.accuracy());
      }

      @Override
      public void close() {
        feeds.close();
      }
    };
  }

  private void feed(Feeds feeds, Pass.Names names, Batch<Row> batch) {
    List<Tensor> features = inputs.read(batch);
    for (int i = 0; i < features.size(); i++) {
      feeds.add(names.inputs().get(i), features.get(i));
    }
  }

  /// Across workers the step runs on another thread, while this one carries its [Sums] round the
  /// ring. Whichever fails closes the queues, which frees the other.
  private List<Tensor> update(Feeds feeds) {
    Supplier<List<Tensor>> run =
        () -> feeds.run(List.of(StepGraph.TOTALS), List.of(StepGraph.UPDATE));
    if (step.exchanges == 0) {
      return run.get();
    }
    CompletableFuture<List<Tensor>> running = CompletableFuture.supplyAsync(run, stepper);
    var _ =
        running.exceptionally(_ -> {
          session.run(Sums.CLOSE);
          return List.of();
        });
    try {
      for (int i = 0; i < step.exchanges; i++) {
        try (var take = new Feeds(session);
            var give = new Feeds(session)) {
          Tensor sum = take.run(List.of(Sums.TAKE), List.of()).getFirst();
          peers.allReduce((float[]) Raw.data(sum));
          give.add(Sums.VALUE, sum);
          give.run(List.of(), List.of(Sums.GIVE));
        }
      }
    } catch (RuntimeException e) {
      if (!running.isCompletedExceptionally()) {
        session.run(Sums.CLOSE);
        var _ = running.exceptionally(_ -> List.of()).join();
        throw e;
      }
    }
    return Together.await(running);
  }

  @Override
  public boolean reads(String feature) {
    return inputs.encodings().stream().anyMatch(input -> input.feature.equals(feature));
  }

  @Override
  public boolean takesNaN(String feature) {
    return inputs.encodings().stream()
        .anyMatch(input -> input.feature.equals(feature) && input.isStandardized());
  }

  @Override
  public FloatTensor predict(Batch<Row> batch) {
    Pass.Names first = step.replicas.getFirst();
    try (var feeds = new Feeds(session)) {
      feed(feeds, first, batch);
      return feeds.run(List.of(first.prediction()), List.of()).getFirst().toFloats();
    }
  }

  /// The exported model holds the forward pass alone.
  @Override
  public void export(Path folder) throws IOException {
    try (var forward = new Graph()) {
      Ops tf = Ops.create(forward);
      var builder = new Builder(tf, null, List.of());
      Inputs.Encoded encoded = inputs.encode(tf);
      Signature.Builder signature =
          Signature.builder().key(Signature.DEFAULT_KEY).methodName("tensorflow/serving/predict");
      for (int i = 0; i < inputs.encodings().size(); i++) {
        signature.input(inputs.encodings().get(i).feature, encoded.placeholders().get(i));
      }
      signature.output(
          "output", tf.identity(model.stack().build(builder, encoded.flow()).values(tf)));
      try (var loaded = new Session(forward, TensorFlowRuntime.config(List.of()));
          var feeds = new Feeds(loaded)) {
        var assigns = new ArrayList<String>();
        for (FloatTensor weight : weights(0)) {
          Operand<TFloat32> value = tf.placeholder(TFloat32.class);
          feeds.add(Feeds.nameOf(value), weight);
          assigns.add(tf.assign(builder.weights.get(assigns.size()).variable(), value).op().name());
        }
        feeds.run(List.of(), assigns);
        SavedModelBundle.exporter(folder.toString())
            .withFunction(SessionFunction.create(signature.build(), loaded))
            .export();
      }
    }
  }

  @Override
  public void close() {
    stepper.close();
    session.close();
    graph.close();
  }
}
