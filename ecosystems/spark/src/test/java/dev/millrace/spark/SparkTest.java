package dev.millrace.spark;

import static dev.millrace.tensor.Feature.int64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ShardPolicy;
import dev.millrace.error.DataException;
import dev.millrace.json.JsonLines;
import dev.millrace.parquet.Parquet;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.MultiWorkerMirroredStrategy;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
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

  private static org.apache.spark.sql.Dataset<org.apache.spark.sql.Row> realTypes() {
    return spark
        .range(0, 6, 1, 2)
        .selectExpr(
            "id",
            "date_add(date'1969-12-31', int(id)) as day",
            "timestamp_micros(1700000000000001 + id) as seen",
            "timestamp_ntz'2024-02-29 01:02:03.000004' as local",
            "cast(id + 19.99 as decimal(9, 2)) as price",
            "cast(id + 123456789012345678 as decimal(18, 0)) as code",
            "if(id = 0, null, named_struct('age', int(id), 'home', named_struct('city', if(id = 1, null, 'Åre')))) as user",
            "array_repeat(named_struct('item', id, 'name', 'x'), int(id % 3)) as basket");
  }

  @Test
  void datesDecimalsAndStructsComeBack() {
    var frame = realTypes();
    SparkTfRecords.write(frame, folder + "/types");
    Row row = TfRecords.read(folder + "/types").map(Examples::parse).get(2);
    assertThat(
            Stream.of("day", "seen", "local", "code", "user.age")
                .map(name -> row.get(int64(name)).get(0)))
        .containsExactly(1L, 1700000000000003L, 1709168523000004L, 123456789012345680L, 2L);
    assertThat(row.get(Feature.floats("price")).get(0)).isEqualTo(21.99f);
    assertThat(row.get(int64("basket.item").variableLength()).toArray()).containsExactly(2, 2);
    for (boolean javaTime : List.of(true, false)) {
      spark.conf().set("spark.sql.datetime.java8API.enabled", javaTime);
      SparkTfRecords.write(realTypes(), folder + "/types" + javaTime);
      assertThat(
              SparkTfRecords.read(spark, folder + "/types" + javaTime, frame.schema())
                  .toJSON()
                  .collectAsList())
          .isEqualTo(frame.toJSON().collectAsList());
    }
    SparkTfRecords.write(
        spark.range(1, 2).selectExpr("id / 3 as third"), folder + "/rounded", Rounding.TO_FLOAT32);
    assertThat(
            TfRecords.read(folder + "/rounded")
                .map(Examples::parse)
                .get(0)
                .get(Feature.floats("third"))
                .get(0))
        .isEqualTo(1 / 3f);
  }

  @Test
  void whatSparkWritesIsReadWhereItLies() {
    var frame = realTypes().withColumn("half", org.apache.spark.sql.functions.expr("id % 2"));
    frame.write().partitionBy("half").parquet(folder + "/parquet");
    frame.write().partitionBy("half").option("compression", "snappy").json(folder + "/snappy");
    frame.write().partitionBy("half").option("compression", "lz4").json(folder + "/lz4");
    frame.write().partitionBy("half").option("compression", "bzip2").json(folder + "/bzip2");
    Feature<?>[] columns = {
      int64("id"),
      int64("half"),
      int64("code"),
      Feature.float64("price"),
      int64("user.age").withDefault(-1),
      Feature.bytes("user.home.city").withDefault("?"),
      int64("basket.item").variableLength()
    };
    List<Row> rows = Parquet.read(folder + "/parquet", columns).toList();
    assertThat(rows)
        .map(row ->
            row.get(int64("id")).get()
                + " "
                + row.get(int64("half")).get()
                + " "
                + row.get(Feature.float64("price")).get()
                + " "
                + row.get(int64("user.age")).get()
                + " "
                + row.get(int64("basket.item").variableLength()).size())
        .containsExactly(
            "0 0 19.99 -1 0",
            "2 0 21.99 2 2",
            "4 0 23.99 4 1",
            "1 1 20.99 1 1",
            "3 1 22.99 3 0",
            "5 1 24.99 5 2");
    for (String codec : List.of("snappy", "lz4", "bzip2")) {
      assertThat(JsonLines.read(folder + "/" + codec, columns).toList()).isEqualTo(rows);
    }
    Row inferred = Parquet.read(folder + "/parquet").toList().getFirst();
    assertThat(inferred.get(Feature.int32("day")).get()).isEqualTo(-1);
    assertThat(inferred.get(int64("seen")).get()).isEqualTo(1700000000000001L);
    assertThat(inferred.get(int64("local")).get()).isEqualTo(1709168523000004L);
  }

  @Test
  void whatAnExampleWouldChangeIsRefusedAndLeavesNoShard() {
    assertThatThrownBy(() ->
            SparkTfRecords.write(
                spark.range(1).selectExpr("named_struct('tags', map(1, 2)) as user"),
                folder + "/a"))
        .hasMessageContaining("'user.tags' of type map");
    assertThatThrownBy(() ->
            SparkTfRecords.write(spark.range(1).selectExpr("1234567.891 as price"), folder + "/a"))
        .hasMessageContaining("1234567.891 of 'price'")
        .hasMessageContaining("Rounding.TO_FLOAT32");
    assertThatThrownBy(() ->
            SparkTfRecords.write(
                spark.range(1).selectExpr("1e300 as huge"), folder + "/a", Rounding.TO_FLOAT32))
        .hasMessageContaining("too large");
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
