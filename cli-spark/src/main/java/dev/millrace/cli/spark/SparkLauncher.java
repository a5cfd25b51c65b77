package dev.millrace.cli.spark;

import static java.util.stream.Collectors.joining;

import dev.millrace.cli.WorkerLauncher;
import dev.millrace.error.PeerException;
import dev.millrace.spark.SparkWorkers;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;

/// Runs the workers on the cluster that is named, on `spark-submit`'s, or on executor JVMs of this
/// machine.
public final class SparkLauncher implements WorkerLauncher {
  /// Called by the service loader.
  public SparkLauncher() {}

  @Override
  public String run(Task task, int workers, @Nullable String master, Duration timeout) {
    boolean submitted = System.getProperty("spark.master") != null;
    if (!submitted) {
      System.getProperties()
          .putIfAbsent("log4j2.configurationFile", "classpath:millrace-log4j2.properties");
    }
    SparkConf settings =
        new SparkConf()
            .setIfMissing("spark.app.name", "millrace train")
            .setIfMissing("spark.executor.extraJavaOptions", jvmFlags())
            .setIfMissing("spark.scheduler.barrier.maxConcurrentTasksCheck.interval", "1s")
            .setIfMissing(
                "spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures",
                String.valueOf(10 * timeout.toSeconds()))
            .setIfMissing("spark.ui.showConsoleProgress", "false");
    if (master != null) {
      settings
          .setMaster(master)
          .setIfMissing("spark.jars", submitted ? "" : String.join(",", ownJars()));
    }
    try (var _ = master == null && !submitted ? new LocalCluster(settings, workers) : null;
        var spark = start(settings)) {
      try {
        return SparkWorkers.on(spark, workers).withTimeout(timeout).run(task::run);
      } catch (IllegalStateException e) {
        if (spark.sc().isStopped()) {
          throw new PeerException(
              "Spark has stopped: " + spark.master() + " cannot be reached, or has ended the job");
        }
        throw e;
      }
    }
  }

  private static JavaSparkContext start(SparkConf settings) {
    try {
      return new JavaSparkContext(settings);
    } catch (Exception e) { // Scala throws checked exceptions unannounced.
      throw new PeerException(
          "Spark cannot start on "
              + settings.get("spark.master")
              + ": "
              + String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
    }
  }

  /// Returns this JVM's flags that executors need too. Spark sets their heap itself.
  private static String jvmFlags() {
    return ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(flag -> flag.matches("(-XX:|-Xlog|--|-Dmillrace\\.|-Djava\\.awt)[^\\s\"'\\\\]*"))
        .collect(joining(" "));
  }

  static List<String> classPath() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(entry -> !entry.isEmpty())
        .map(entry -> Path.of(entry).toAbsolutePath().toString())
        .toList();
  }

  /// Returns the jars that a cluster lacks: all but Spark's own, which the launcher puts last.
  private static List<String> ownJars() {
    return classPath().stream()
        .takeWhile(jar -> !jar.matches(".*[/\\\\]spark[-/\\\\][^/\\\\]*"))
        .map(jar -> Path.of(jar).toUri().toString())
        .toList();
  }
}
