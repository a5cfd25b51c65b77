package dev.millrace.spark;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.millrace.error.PeerException;
import dev.millrace.hadoop.Hadoop;
import dev.millrace.train.Cluster;
import java.io.NotSerializableException;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;

/// Runs a training job's workers as one barrier stage, and runs them again if one is lost. It is
/// immutable: each setting returns a new one.
///
/// ```java
/// double loss = SparkWorkers.on(sparkContext, 4).run(cluster -> {
///   try (var strategy = MultiWorkerMirroredStrategy.join(cluster);
///       var trainer = strategy.trainer(model())) {
///     return trainer.fit(batches(), LABEL, epochs(3).checkpoints(folder)).getLast().training().score().loss();
///   }
/// });
/// ```
public final class SparkWorkers {
  /// What each worker does. It builds its dataset and its model itself, since those are not
  /// serialisable, and gives `fit` a folder for checkpoints that every executor can reach.
  ///
  /// @param <R> the type of the result
  @FunctionalInterface
  public interface Job<R extends Serializable> extends Serializable {
    /// Does one worker's part.
    R run(Cluster cluster);
  }

  /// A worker's result or failure. Spark would keep only the text of a failure, and only the first.
  private record Outcome<R>(@Nullable R result, @Nullable RuntimeException failure)
      implements Serializable {}

  private static final Pattern WILL_RECUR =
      Pattern.compile(
          "UnsupportedClassVersionError|ClassNotFoundException|NoClassDefFoundError|Barrier execution mode does not");

  private final JavaSparkContext spark;
  private final int workers;
  private final int attempts;
  private final Duration timeout;

  private SparkWorkers(JavaSparkContext spark, int workers, int attempts, Duration timeout) {
    if (workers < 1 || attempts < 1) {
      throw new IllegalArgumentException(
          "the workers and the attempts must be 1 or more, but are "
              + workers
              + " and "
              + attempts);
    }
    this.spark = spark;
    this.workers = workers;
    this.attempts = attempts;
    this.timeout = timeout;
  }

  /// Returns `workers` workers, for which the cluster must have as many free task slots at once.
  public static SparkWorkers on(JavaSparkContext spark, int workers) {
    Hadoop.use(spark.hadoopConfiguration());
    return new SparkWorkers(spark, workers, 4, Duration.ofMinutes(1));
  }

  /// Sets how often the job may be run in all, in place of 4 times.
  public SparkWorkers withAttempts(int count) {
    return new SparkWorkers(spark, workers, count, timeout);
  }

  /// Sets the workers' [timeout][Cluster#withTimeout].
  public SparkWorkers withTimeout(Duration limit) {
    return new SparkWorkers(spark, workers, attempts, limit);
  }

  /// Runs `job` on every worker, and returns the chief's result. What a worker throws is thrown
  /// here, and is not tried again.
  ///
  /// @throws PeerException if a worker was lost in every attempt
  /// @throws IllegalArgumentException if Spark's settings allow no barrier stage
  public <R extends Serializable> R run(Job<R> job) {
    if (!spark.isLocal() && spark.getConf().getBoolean("spark.dynamicAllocation.enabled", false)) {
      throw new IllegalArgumentException(
          "the workers are a barrier stage, which Spark refuses under dynamic allocation; set spark.dynamicAllocation.enabled=false, and ask for enough executors to run "
              + workers
              + " task(s) at once");
    }
    for (int attempt = 1; ; attempt++) {
      String loss;
      try {
        List<Outcome<R>> outcomes = attempt(job);
        List<RuntimeException> failures =
            outcomes.stream().flatMap(outcome -> Stream.ofNullable(outcome.failure)).toList();
        if (failures.isEmpty()) {
          return requireNonNull(outcomes.getFirst().result);
        }
        failures.stream()
            .filter(failure ->
                !(failure instanceof PeerException || failure instanceof CancellationException))
            .findFirst()
            .ifPresent(own -> {
              throw own;
            });
        loss = String.valueOf(failures.getFirst().getMessage());
      } catch (SparkException e) {
        if (spark.sc().isStopped() || e.getCause() instanceof NotSerializableException) {
          throw new IllegalStateException("Spark cannot run the job: " + e.getMessage(), e);
        }
        loss = String.valueOf(e.getMessage()).lines().limit(2).collect(joining(" "));
        if (WILL_RECUR.matcher(String.valueOf(e.getMessage())).find()) {
          throw new PeerException(
              "Spark cannot run the workers, which need JDK 25, Spark 4.2 or later, the job's jars and "
                  + workers
                  + " free task slot(s): "
                  + loss);
        }
      }
      if (attempt == attempts) {
        throw new PeerException("the job failed " + attempts + " time(s), last because " + loss);
      }
      // Spark does not run a barrier stage again when its results go to the driver.
      System.getLogger("dev.millrace")
          .log(System.Logger.Level.WARNING, "starting the workers again: " + loss);
    }
  }

  @SuppressWarnings("unchecked") // Scala collects into an array of objects.
  private <R extends Serializable> List<Outcome<R>> attempt(Job<R> job) throws SparkException {
    var task =
        new Task<>(
            job,
            UUID.randomUUID().toString(),
            timeout,
            HadoopSettings.of(spark.hadoopConfiguration()));
    var stage =
        spark.parallelize(IntStream.range(0, workers).boxed().toList(), workers).rdd().barrier();
    return Stream.of((Object[]) stage.mapPartitions(task, false, ClassTag.Any()).collect())
        .map(outcome -> (Outcome<R>) outcome)
        .toList();
  }

  private record Task<R extends Serializable>(
      Job<R> job, String secret, Duration timeout, HadoopSettings hadoop)
      implements scala.Function1<
              scala.collection.Iterator<Integer>, scala.collection.Iterator<Object>>,
          Serializable {
    @Override
    public scala.collection.Iterator<Object> apply(scala.collection.Iterator<Integer> unused) {
      BarrierTaskContext context = BarrierTaskContext.get();
      String host =
          context.getTaskInfos()[context.partitionId()].address().replaceFirst(":\\d+$", "");
      var met = new AtomicBoolean();
      Outcome<R> outcome;
      try {
        hadoop.useOnExecutor();
        Cluster cluster =
            Cluster.discovered(
                host,
                context.partitionId(),
                secret,
                own -> {
                  met.set(true);
                  List<String> all = List.of(context.allGather(own));
                  if (all.contains("")) {
                    throw new PeerException(
                        "worker " + all.indexOf("") + " ended before it joined");
                  }
                  return all;
                });
        outcome =
            new Outcome<>(
                job.run(cluster.withTimeout(timeout).withGpus(TaskGpus.of(context))), null);
      } catch (RuntimeException e) {
        outcome = new Outcome<>(null, e);
      } catch (Exception e) { // Scala and Kotlin throw checked exceptions unannounced.
        outcome = new Outcome<>(null, new IllegalStateException(e));
      }
      if (!met.get()) {
        context.allGather(""); // The others may be waiting for this worker's address.
      }
      return scala.jdk.javaapi.CollectionConverters.asScala(List.<Object>of(outcome).iterator());
    }

    @Override
    public String toString() {
      return "a worker's task";
    }
  }
}
