package dev.millrace.train.engine.graph;

import dev.millrace.Share;
import dev.millrace.columns.Raw;
import dev.millrace.engine.random.Keys;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.cluster.Placement;
import dev.millrace.train.engine.ClassWeights;
import dev.millrace.train.engine.Engine;
import dev.millrace.train.engine.FiniteChecks;
import dev.millrace.train.engine.ReplicaThreads;
import dev.millrace.train.engine.layers.ForwardPass;
import dev.millrace.train.engine.layers.ModelInputs;
import dev.millrace.train.state.ScoreSums;
import dev.millrace.train.tensorflow.SessionRun;
import dev.millrace.train.tensorflow.TensorFlowRuntime;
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

/// Runs the [StepGraph] of a `Sequential` model.
final class GraphEngine implements Engine {
  final StepGraph step;
  final Session session;
  private final GraphModel model;
  private final ModelInputs inputs;
  private final long seed;
  private final Peers peers;
  private final Batch<Row> sample;
  private final Graph graph = new Graph();
  private final ExecutorService stepper =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().daemon().name("millrace-step").factory());

  GraphEngine(GraphModel model, Batch<Row> sample, String label, long seed, Placement placement) {
    this.model = model;
    this.seed = seed;
    this.peers = placement.peers();
    this.sample = sample;
    try {
      this.inputs = ModelInputs.of(model.inputs(), sample, label);
      this.step = new StepGraph(model, inputs, placement.devices(), peers.workers() > 1);
      graph.importGraphDef(step.definition);
      this.session = new Session(graph, TensorFlowRuntime.config(placement.devices()));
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
    Engine.requireShapes(variables.stream().map(StepGraph.Stored::shape).toList(), values);
    try (var run = new SessionRun(session)) {
      for (int v = 0; v < values.size(); v++) {
        run.add(variables.get(v).value(), values.get(v));
      }
      run.run(List.of(), variables.stream().map(StepGraph.Stored::assign).toList());
    }
  }

  private List<Tensor> get(List<StepGraph.Stored> variables, int replica) {
    try (var run = new SessionRun(session)) {
      return run.run(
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
  public StagedShare stage(Share<Row> share, String label, Map<Integer, Double> classWeights) {
    List<Share<Row>> parts = share.split(step.replicas.size());
    var run = new SessionRun(session);
    try {
      for (int r = 0; r < parts.size(); r++) {
        ReplicaGraph.Names names = step.replicas.get(r);
        // oneDNN aborts the process on an empty batch, so an empty share is one row of no weight.
        boolean idle = parts.get(r).batch().isEmpty();
        Batch<Row> batch = idle ? sample : parts.get(r).batch();
        feed(run, names, batch);
        FloatTensor labels = LossOps.labels(model.loss(), label, batch.get(label), step.output);
        run.add(names.labels(), labels);
        run.add(names.weights(), idle ? FloatTensor.of(0) : ClassWeights.of(labels, classWeights));
        run.add(names.presence(), FloatTensor.scalar(idle ? 0 : 1));
      }
    } catch (RuntimeException e) {
      run.close();
      throw e;
    }
    return new StagedShare() {
      @Override
      public ScoreSums train(long number, long rows, long shift) {
        for (int r = 0; r < parts.size() && step.replicas.get(r).random(); r++) {
          int[] places = parts.get(r).places();
          run.add(step.replicas.get(r).key(), LongTensor.scalar(Keys.of(seed, 1, number)));
          run.add(
              step.replicas.get(r).places(),
              places.length == 0
                  ? LongTensor.of(0)
                  : LongTensor.wrap(
                      IntStream.of(places).mapToLong(place -> place + shift).toArray()));
        }
        run.add(StepGraph.SCALE, FloatTensor.scalar(1f / rows));
        run.add(StepGraph.RATES, model.optimizer().rates(number));
        return LossOps.read(rows, update(run), model.accuracy());
      }

      @Override
      public ScoreSums evaluate() {
        FiniteChecks.requireFinite(
            share.batch(), GraphEngine.this::reads, GraphEngine.this::takesNaN);
        return LossOps.read(
            share.batch().size(),
            run.run(step.replicas.stream().map(ReplicaGraph.Names::evaluation).toList(), List.of()),
            model.accuracy());
      }

      @Override
      public void close() {
        run.close();
      }
    };
  }

  private void feed(SessionRun run, ReplicaGraph.Names names, Batch<Row> batch) {
    List<Tensor> features = inputs.read(batch);
    for (int i = 0; i < features.size(); i++) {
      run.add(names.inputs().get(i), features.get(i));
    }
  }

  /// Runs the step. With several workers it runs on another thread, while this thread exchanges its
  /// sums with the other workers. If either thread fails, it closes the queues between them, so
  /// that the other stops waiting.
  private List<Tensor> update(SessionRun run) {
    Supplier<List<Tensor>> wholeStep =
        () -> run.run(List.of(StepGraph.TOTALS), List.of(StepGraph.UPDATE));
    if (step.exchanges == 0) {
      return wholeStep.get();
    }
    CompletableFuture<List<Tensor>> running = CompletableFuture.supplyAsync(wholeStep, stepper);
    var _ =
        running.exceptionally(_ -> {
          session.run(AllReduceOps.CLOSE);
          return List.of();
        });
    try {
      for (int i = 0; i < step.exchanges; i++) {
        try (var take = new SessionRun(session);
            var give = new SessionRun(session)) {
          Tensor sum = take.run(List.of(AllReduceOps.TAKE), List.of()).getFirst();
          peers.allReduce((float[]) Raw.data(sum));
          give.add(AllReduceOps.VALUE, sum);
          give.run(List.of(), List.of(AllReduceOps.GIVE));
        }
      }
    } catch (RuntimeException e) {
      if (!running.isCompletedExceptionally()) {
        session.run(AllReduceOps.CLOSE);
        var _ = running.exceptionally(_ -> List.of()).join();
        throw e;
      }
    }
    return ReplicaThreads.await(running);
  }

  @Override
  public boolean reads(String feature) {
    return inputs.encodings().stream().anyMatch(input -> input.feature().equals(feature));
  }

  @Override
  public boolean takesNaN(String feature) {
    return inputs.encodings().stream()
        .anyMatch(input -> input.feature().equals(feature) && input.isStandardized());
  }

  @Override
  public FloatTensor predict(Batch<Row> batch) {
    ReplicaGraph.Names first = step.replicas.getFirst();
    try (var run = new SessionRun(session)) {
      feed(run, first, batch);
      return run.run(List.of(first.prediction()), List.of()).getFirst().toFloats();
    }
  }

  /// The exported model holds the forward pass alone.
  @Override
  public void export(Path folder) throws IOException {
    try (var forward = new Graph()) {
      Ops tf = Ops.create(forward);
      var builder = new ForwardPass(tf, null, List.of());
      ModelInputs.Encoded encoded = inputs.encode(tf);
      Signature.Builder signature =
          Signature.builder().key(Signature.DEFAULT_KEY).methodName("tensorflow/serving/predict");
      for (int i = 0; i < inputs.encodings().size(); i++) {
        signature.input(inputs.encodings().get(i).feature(), encoded.placeholders().get(i));
      }
      signature.output("output", tf.identity(model.build(builder, encoded.values()).values(tf)));
      try (var loaded = new Session(forward, TensorFlowRuntime.config(List.of()));
          var run = new SessionRun(loaded)) {
        var assigns = new ArrayList<String>();
        for (FloatTensor weight : weights(0)) {
          Operand<TFloat32> value = tf.placeholder(TFloat32.class);
          run.add(SessionRun.nameOf(value), weight);
          assigns.add(
              tf.assign(builder.weights().get(assigns.size()).variable(), value).op().name());
        }
        run.run(List.of(), assigns);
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
