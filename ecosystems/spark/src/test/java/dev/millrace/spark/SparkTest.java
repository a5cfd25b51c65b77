package dev.millrace.spark;

import static dev.millrace.tensor.Feature.int64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ShardPolicy;
import dev.millrace.error.DataException;
import dev.millrace.storage.DataFile;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.MultiWorkerMirroredStrategy;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkTest {
  private static final AtomicInteger RUNS = new AtomicInteger();
  private static SparkSession spark;

  @TempDir static Path folder;

  @BeforeAll
  static void start() {
    spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.ui.enabled", false)
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.log.level", "OFF")
            .config("spark.sql.warehouse.dir", folder + "/warehouse")
            .getOrCreate();
  }

  @AfterAll
  static void stop() {
    spark.stop();
  }

  @Test
  void aDataFrameGoesToShardsAndComesBack() {
    var frame =
        spark
            .range(0, 50, 1, 3)
            .selectExpr(
                "id",
                "int(id) as small",
                "id % 2 = 0 as even",
                "float(id / 3) as third",
                "id / 4 as quarter",
                "if(id % 5 = 0, null, concat('é', id)) as text",
                "unhex('ff00') as raw",
                "array_repeat(id, int(id % 3)) as list",
                "array('a', 'b') as words");
    assertThat(SparkTfRecords.write(frame, folder + "/all")).isEqualTo(50);
    assertThat(DataFile.of(folder + "/all").list()).hasSize(3);
    assertThat(
            TfRecords.read(folder + "/all")
                .map(Examples.parser(int64("id")))
                .get(49)
                .get(int64("id"))
                .get())
        .isEqualTo(49);
    assertThat(SparkTfRecords.read(spark, folder + "/all", frame.schema()).toJSON().collectAsList())
        .isEqualTo(frame.toJSON().collectAsList());
    assertThatThrownBy(() -> SparkTfRecords.write(frame, folder + "/all"))
        .hasMessageContaining("not empty");
    assertThatThrownBy(() ->
            SparkTfRecords.read(
                    spark, folder + "/all/part-00000*", StructType.fromDDL("id boolean"))
                .collectAsList())
        .hasMessageContaining("part-00000-of-00003.tfrecord, record 2")
        .hasMessageContaining("'id' is 2");
  }

  @Test
  void whatAnExampleWouldChangeIsRefusedAndLeavesNoShard() {
    assertThatThrownBy(() ->
            SparkTfRecords.write(spark.range(1).selectExpr("current_date() as day"), folder + "/a"))
        .hasMessageContaining("'day' of type date");
    assertThatThrownBy(() ->
            SparkTfRecords.write(
                spark.range(0, 2, 1, 2).selectExpr("id / 3 as third"), folder + "/a"))
        .hasMessageContaining("third");
    assertThat(DataFile.of(folder + "/a").walk()).noneMatch(file -> file.name().startsWith("part"));
  }

  @Test
  void aWorkersOwnFailureIsThrownAsItIsAndNotTriedAgain() {
    SparkWorkers workers =
        SparkWorkers.on(JavaSparkContext.fromSparkContext(spark.sparkContext()), 2);
    assertThatThrownBy(() ->
            workers.run(cluster -> {
              if (cluster.worker() == 1) {
                RUNS.incrementAndGet();
                throw new DataException("a bad record");
              }
              MultiWorkerMirroredStrategy.join(
                      cluster, MirroredStrategy.onCpus(1), ShardPolicy.AUTO)
                  .close();
              return "";
            }))
        .isInstanceOf(DataException.class)
        .hasMessage("a bad record");
    assertThat(RUNS).hasValue(1);
  }
}
