package dev.millrace.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.storage.DataFile;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// What only shows with executors in processes of their own.
class ClusterTest {
  @TempDir Path folder;

  private JavaSparkContext start(SparkConf settings) throws IOException {
    Files.createDirectory(folder.resolve("jars"));
    System.setProperty("spark.testing", "true");
    System.setProperty("spark.test.home", folder.toString());
    return new JavaSparkContext(
        settings
            .setMaster("local-cluster[1,2,700]")
            .setAppName("test")
            .set("spark.executor.memory", "700m")
            .set("spark.executor.extraClassPath", System.getProperty("java.class.path"))
            .set("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.ui.enabled", "false")
            .set("spark.master.rest.enabled", "false")
            .set("spark.log.level", "OFF")
            .set("spark.sql.warehouse.dir", folder + "/warehouse")
            .setExecutorEnv("JAVA_HOME", System.getProperty("java.home"))
            .setExecutorEnv("SPARK_SCALA_VERSION", "2.13"));
  }

  @AfterEach
  void forget() {
    System.clearProperty("spark.testing");
    System.clearProperty("spark.test.home");
  }

  @Test
  void dynamicAllocationIsNamedAtOnce() throws IOException {
    try (var spark = start(new SparkConf().set("spark.dynamicAllocation.enabled", "true"))) {
      assertThatThrownBy(() -> SparkWorkers.on(spark, 2).run(_ -> ""))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("spark.dynamicAllocation.enabled=false");
    }
  }

  @Test
  void executorsGetTheJobsHadoopSettingsAndMustSeeTheFolder() throws IOException {
    Path lake = Files.createDirectory(folder.resolve("lake"));
    try (var spark =
            start(
                new SparkConf()
                    .set(
                        "spark.hadoop.fs.viewfs.mounttable.lake.link./data",
                        lake.toUri().toString()));
        var session = SparkSession.builder().getOrCreate()) {
      var frame = session.range(0, 10, 1, 2).toDF();
      // A relative path is another folder on each executor, as a local one is on another machine.
      String own = "target/" + UUID.randomUUID();
      assertThatThrownBy(() -> SparkTfRecords.write(frame, own))
          .hasMessageContaining("the executors do not see the folder");
      assertThat(DataFile.of(own).walk()).isEmpty();
      assertThat(DataFile.of(folder).walk()).noneMatch(file -> file.name().endsWith(".tfrecord"));

      assertThat(SparkTfRecords.write(frame, "viewfs://lake/data/out")).isEqualTo(10);
      assertThat(lake.resolve("out/_SUCCESS")).exists();
      assertThat(
              SparkWorkers.on(spark, 2)
                  .<Long>run(_ -> TfRecords.read("viewfs://lake/data/out").count()))
          .isEqualTo(10);
    }
  }

  @Test
  void aTasksGpusAreNumberedAsTensorFlowSeesThem() {
    assertThat(TaskGpus.numbers(List.of("2", "3"), "")).containsExactly(2, 3);
    assertThat(TaskGpus.numbers(List.of("5"), "4,5")).containsExactly(1);
    assertThat(TaskGpus.numbers(List.of("1"), "4,5")).containsExactly(1);
    assertThat(TaskGpus.numbers(List.of("MIG-b"), "MIG-a,MIG-b")).containsExactly(1);
    assertThatThrownBy(() -> TaskGpus.numbers(List.of("7"), "4,5"))
        .hasMessageContaining("CUDA_VISIBLE_DEVICES=4,5");
  }
}
