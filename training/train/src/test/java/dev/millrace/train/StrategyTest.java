package dev.millrace.train;

import static dev.millrace.Parallelism.AUTOTUNE;
import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Activation.SOFTMAX;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.batchNormalization;
import static dev.millrace.train.Layer.conv2D;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Layer.dropout;
import static dev.millrace.train.Layer.flatten;
import static dev.millrace.train.Layer.maxPooling2D;
import static dev.millrace.train.Layer.rescaling;
import static dev.millrace.train.Loss.SPARSE_CATEGORICAL_CROSSENTROPY;
import static dev.millrace.train.Metric.ACCURACY;
import static dev.millrace.train.Optimizer.adam;
import static dev.millrace.train.TrainerTest.LABEL;
import static dev.millrace.train.TrainerTest.X;
import static dev.millrace.train.TrainerTest.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Dataset;
import dev.millrace.ShardPolicy;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.testing.Ports;
import dev.millrace.tfrecord.Compression;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StrategyTest {
  private static final List<String> KINDS = List.of("plain", "dropout", "normalised");

  @TempDir Path folder;

  private static Model model(String kind) {
    Layer middle =
        kind.equals("plain")
            ? rescaling(1, 0)
            : kind.equals("dropout") ? dropout(0.3) : batchNormalization();
    // Adam would blow up the rounding noise that is the whole gradient of a bias before a
    // normalisation.
    return Sequential.of(
            conv2D(3, 3, RELU),
            middle,
            maxPooling2D(2),
            flatten(),
            dense(5, Activation.TANH),
            middle,
            dense(2, SOFTMAX))
        .compile(
            kind.equals("normalised") ? Optimizer.sgd(0.05, 0.9).withClipNorm(1) : adam(),
            SPARSE_CATEGORICAL_CROSSENTROPY,
            ACCURACY);
  }

  /// Takes 20 steps with a global batch of 49. Each epoch's last batch has 2 rows.
  private static List<FloatTensor> train(Strategy strategy, String kind) {
    try (Trainer trainer = strategy.trainer(model(kind))) {
      trainer.fit(
          rows(198, 6, 6, 1).globalShuffle().batch(49).prefetch(),
          LABEL,
          epochs(4).classWeights(Map.of(1, 2.0)));
      for (int replica = 0; replica < strategy.localReplicas(); replica++) {
        assertThat(trainer.model.engine().weights(replica))
            .as("replicas are bit-identical")
            .isEqualTo(trainer.weights());
      }
      return trainer.weights();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "dropout", "normalised"})
  void anyNumberOfReplicasMatchesOne(String kind) {
    List<FloatTensor> one = train(Strategy.oneDevice(), kind);
    for (int replicas = 2; replicas <= 4; replicas++) {
      Workers.assertClose(train(MirroredStrategy.onCpus(replicas), kind), one);
    }
  }

  /// One worker process, which finds its cluster as it would under Kubeflow.
  static final class Worker {
    public static void main(String[] args) {
      Cluster cluster = Cluster.fromTfConfig(args[0], Workers.SECRET).orElseThrow();
      try (var strategy =
          MultiWorkerMirroredStrategy.join(
              cluster, MirroredStrategy.onCpus(Integer.parseInt(args[1])), ShardPolicy.AUTO)) {
        KINDS.forEach(kind -> Dataset.from(train(strategy, kind)).save(args[2] + kind));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"2, 1", "3, 1", "2, 2"})
  void workerProcessesMatchOneReplica(int workers, int replicas) throws Exception {
    List<String> addresses = Ports.free(workers);
    String cluster =
        "{\"chief\": [\""
            + addresses.getFirst()
            + "\"], \"worker\": [\""
            + String.join("\", \"", addresses.subList(1, workers))
            + "\"]}";
    var processes = new ArrayList<Process>();
    try {
      for (int w = 0; w < workers; w++) {
        String task = w == 0 ? "\"chief\", \"index\": 0" : "\"worker\", \"index\": " + (w - 1);
        processes.add(
            Workers.start(
                Worker.class,
                "{\"cluster\": " + cluster + ", \"task\": {\"type\": " + task + "}}",
                replicas,
                folder + "/" + w));
      }
      for (Process process : processes) {
        assertThat(process.waitFor()).isZero();
      }
    } finally {
      processes.forEach(Process::destroyForcibly);
    }
    for (String kind : KINDS) {
      List<FloatTensor> chief = Dataset.load(folder + "/0" + kind, FloatTensor.class).toList();
      Workers.assertClose(chief, train(Strategy.oneDevice(), kind));
      assertThat(Dataset.load(folder + "/" + (workers - 1) + kind, FloatTensor.class).toList())
          .isEqualTo(chief);
    }
  }

  private Dataset<Batch<Row>> files(int shards) {
    String path = folder + "/" + shards;
    synchronized (this) {
      if (!Files.exists(Path.of(path))) {
        TfRecords.shards(path + "/a")
            .maxRecords(Math.ceilDiv(200, shards))
            .compression(Compression.GZIP)
            .write(rows(200, 6, 6, 1).map(Examples::toBytes));
      }
    }
    return Dataset.listFiles(path)
        .interleave(TfRecords::read, AUTOTUNE)
        .map(Examples.parser(floats("x", 6, 6, 1), LABEL))
        .shuffle(30)
        .batch(49);
  }

  @ParameterizedTest
  @CsvSource({"AUTO, 1", "AUTO, 9", "DATA, 9", "FILE, 2", "FILE, 7", "OFF, 2"})
  void unevenShardsAndFewFilesLoseAndRepeatNothing(ShardPolicy policy, int shards)
      throws IOException {
    Function<Strategy, Object> job =
        strategy -> {
          try (Trainer trainer = strategy.trainer(model("dropout"))) {
            Epoch epoch =
                trainer.fit(files(shards), LABEL, epochs(2).validation(files(9))).getLast();
            assertThat(epoch.training().score().examples())
                .isEqualTo(policy == ShardPolicy.OFF ? 200L * strategy.replicas() : 200);
            Score exact = epoch.validation().orElseThrow();
            try (Trainer alone = Strategy.oneDevice().trainer(model("dropout"))) {
              alone.setWeights(trainer.weights());
              Score expected = alone.evaluate(files(1), LABEL);
              assertThat(List.of(exact.examples(), exact.accuracy()))
                  .isEqualTo(List.of(200L, expected.accuracy()));
              assertThat(exact.loss()).isCloseTo(expected.loss(), within(1e-6));
            }
            return trainer.weights();
          }
        };
    List<Object> weights = Workers.run(3, 1, policy, job);
    assertThat(weights).allMatch(List.class::isInstance).containsOnly(weights.getFirst());
    if (policy == ShardPolicy.AUTO || policy == ShardPolicy.DATA) {
      Workers.assertClose(
          weights.getFirst(),
          ((List<?>) job.apply(MirroredStrategy.onCpus(1).withShardPolicy(policy)))
              .stream().map(FloatTensor.class::cast).toList());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 9})
  void aRunStoppedOnThreeWorkersResumesOnTwo(int shards) throws IOException {
    BiFunction<Strategy, Fit, List<FloatTensor>> job =
        (strategy, fit) -> {
          try (Trainer trainer = strategy.trainer(model("dropout"))) {
            trainer.fit(files(shards), LABEL, fit);
            return trainer.weights();
          }
        };
    Fit fit = epochs(3).checkpoints(folder + "/checkpoints");
    Workers.run(3, 1, ShardPolicy.AUTO, strategy -> job.apply(strategy, fit.maxSteps(7)));
    var resumed = new AtomicLong();
    Workers.assertClose(
        Workers.run(
                2,
                1,
                ShardPolicy.AUTO,
                strategy -> job.apply(strategy, fit.onResume(at -> resumed.set(at.step()))))
            .getLast(),
        job.apply(MirroredStrategy.onCpus(1).withShardPolicy(ShardPolicy.AUTO), epochs(3)));
    assertThat(resumed).hasValue(7);
  }

  private void assertAllRefuse(BiFunction<Trainer, Boolean, Object> job, String words)
      throws IOException {
    assertThat(
            Workers.run(
                2,
                1,
                ShardPolicy.AUTO,
                strategy -> {
                  try (Trainer trainer = strategy.trainer(model("plain"))) {
                    return job.apply(trainer, strategy.inputContext().worker() == 1);
                  }
                }))
        .allSatisfy(outcome -> assertThat((Throwable) outcome).hasMessageContaining(words));
  }

  @Test
  void workersThatDisagreeAreRefusedAndOneThatFailsIsNamed() throws IOException {
    assertAllRefuse(
        (trainer, odd) -> trainer.fit(files(2).withSeed(odd ? 1 : 0), LABEL, epochs(1)),
        "worker 1 has other input than the chief, whose input is of the seed 0");
    assertAllRefuse(
        (trainer, odd) -> trainer.fit(files(odd ? 3 : 2), LABEL, epochs(1)),
        "another number of files");
    assertAllRefuse(
        (trainer, odd) -> trainer.fit(odd ? files(2).take(2) : files(2), LABEL, epochs(1)),
        "another pipeline");
    assertAllRefuse(
        (trainer, odd) -> trainer.fit(files(2), LABEL, epochs(odd ? 2 : 1)),
        "but the chief trains");
    assertAllRefuse(
        (trainer, odd) ->
            trainer.fit(
                rows(200, 6, 6, 1)
                    .map(row -> odd && row.get(X).get(0, 0, 0) > 1.5 ? row.without("y") : row)
                    .batch(49),
                LABEL,
                epochs(9)),
        "no feature 'y'");
  }

  @Test
  void workersInDifferentEpochsAreRefused() throws IOException {
    assertThat(
            Workers.run(
                2,
                1,
                ShardPolicy.AUTO,
                strategy -> {
                  Dataset<Batch<Long>> batches = Dataset.range(9).globalShuffle().batch(4);
                  if (strategy.inputContext().worker() == 0) {
                    batches.first();
                  }
                  return strategy.distribute(batches).iterator();
                }))
        .allSatisfy(outcome ->
            assertThat((Throwable) outcome)
                .hasMessageContaining(
                    "worker 1 is at epoch 0 of the dataset, and the chief at epoch 1"));
  }

  @Test
  void aCustomLoopSeesEveryRowOnce() throws IOException {
    Function<Strategy, Object> sum =
        strategy -> {
          float total = 0;
          for (PerReplica<Batch<Long>> batches :
              strategy.distribute(Dataset.range(100).batch(strategy.globalBatchSize(7)))) {
            total +=
                strategy
                    .reduce(
                        Reduction.SUM,
                        strategy.run(
                            batches,
                            (_, batch) ->
                                FloatTensor.scalar(batch.stream().mapToInt(Long::intValue).sum())))
                    .get();
          }
          // Worker 1 has three batches of its own, and worker 0 has one.
          int steps = 0;
          for (var batches :
              strategy.distributeFrom(
                  context -> Dataset.range(1 + 2L * context.worker()).batch(1))) {
            assertThat(
                    strategy
                        .reduce(
                            Reduction.MEAN,
                            strategy.run(batches, (replica, _) -> FloatTensor.scalar(replica.id())))
                        .get())
                .isEqualTo(1.5f);
            steps++;
          }
          return total + " in " + steps;
        };
    assertThat(Workers.run(2, 2, ShardPolicy.AUTO, sum)).containsOnly("4950.0 in 3");
    assertThat(sum.apply(MirroredStrategy.onCpus(4))).isEqualTo("4950.0 in 1");
  }

  @Test
  void missingGpusAreAskedForByName() {
    assertThatThrownBy(() -> MirroredStrategy.onGpus(MirroredStrategy.gpus() + 1))
        .hasMessageContaining("CUDA");
  }
}
