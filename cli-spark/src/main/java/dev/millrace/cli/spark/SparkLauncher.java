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
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;

/// Runs the workers on the cluster that is named, on `spark-submit`'s, or on executor JVMs of this
/// machine.
public final class SparkLauncher implements WorkerLauncher {
  private static final String FLAGS = "spark.executor.extraJavaOptions";

  /// Called by the service loader.
  public SparkLauncher() {}

  @Override
  public Result run(Task task, int workers, @Nullable String master, Duration timeout) {
    boolean submitted = System.getProperty("spark.master") != null;
    if (!submitted) {
      System.getProperties()
          .putIfAbsent("log4j2.configurationFile", "classpath:millrace-log4j2.properties");
    }
    SparkConf settings =
        new SparkConf()
            .setIfMissing("spark.app.name", "millrace")
            .setIfMissing("spark.scheduler.barrier.maxConcurrentTasksCheck.interval", "1s")
            .setIfMissing(
                "spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures",
                String.valueOf(10 * timeout.toSeconds()))
            .setIfMissing("spark.ui.showConsoleProgress", "false");
    String usersFlags = settings.get(FLAGS, "");
    settings.set(
        FLAGS, executorFlags(ManagementFactory.getRuntimeMXBean().getInputArguments(), usersFlags));
    if (master != null) {
      settings.setMaster(master);
    }
    if (master != null && !submitted) {
      settings.set(
          "spark.jars", String.join(",", ownJars()) + "," + settings.get("spark.jars", ""));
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

  /// Returns those of the driver's flags that executors need too, and then the user's, which so
  /// win. Spark sets the heap itself.
  static String executorFlags(List<String> ofDriver, String ofUser) {
    // A JVM with two collectors does not start.
    boolean ownCollector = Pattern.compile("-XX:\\+Use\\w+GC").matcher(ofUser).find();
    return Stream.concat(
            ofDriver.stream()
                .filter(flag ->
                    flag.matches(
                        "(-XX:|-Xlog|--|-Dmillrace\\.|-Djava\\.awt|-Dhttp\\.max)[^\\s\"'\\\\]*"))
                .filter(flag ->
                    !flag.startsWith("-XX:AOTCache")
                        && !(ownCollector && flag.matches("-XX:.*(GC|G1|NewSize|Survivor).*"))),
            Stream.of(ofUser))
        .collect(joining(" "))
        .strip();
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
