package dev.millrace;

import static dev.millrace.Parallelism.AUTOTUNE;
import static dev.millrace.tensor.Feature.int64;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.storage.DataFile;
import dev.millrace.storage.FileInfo;
import dev.millrace.storage.Storage;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProfilingTest {
  @TempDir Path folder;

  @Test
  void explainShowsTheRewrittenPlan() {
    TfRecords.write(
        Dataset.range(9).map(x -> Examples.toBytes(Row.of(int64("x"), LongTensor.scalar(x)))),
        folder + "/a");
    assertThat(
            TfRecords.read(folder + "/a")
                .map(Examples.parser(int64("x")))
                .shuffle(9)
                .batch(2)
                .prefetch()
                .explain())
        .isEqualTo(
            """
            Plan:
              read TFRecord [1 file(s)]
              trial of the maps below
              shuffle(9, seed 0)
              parse Example + batch(2) [parallel]
              prefetch
            Advice: none.\
            """);
  }

  @Test
  void explainNamesEachPitfall() throws IOException {
    assertThat(
            Dataset.range(5000)
                .map(x -> x)
                .shuffle(10)
                .take(5)
                .mapRandom((x, _) -> x, AUTOTUNE)
                .cache()
                .explain())
        .contains(
            "no prefetch",
            "runs on one core",
            "under 1% of about 5,000",
            "take(5) follows a shuffle",
            "shuffle(10, seed 0) comes before the cache")
        .containsPattern("mapRandom at \\S+ comes before the cache");
    TfRecords.shards(folder + "/tiny/a")
        .maxRecords(20)
        .write(Dataset.range(2000).map(_ -> new byte[9]));
    assertThat(
            Dataset.listFiles(folder + "/tiny")
                .interleave(TfRecords::read, AUTOTUNE)
                .shuffle(5)
                .explain())
        .contains("100 shards are tiny", "under 1% of about 2,000");
    try (var giant = new RandomAccessFile(folder + "/giant", "rw")) {
      giant.write(HexFormat.of().parseHex("1f8b08"));
      giant.setLength(300_000_000);
    }
    assertThat(TfRecords.read(folder + "/giant").explain()).contains("giant compressed shard");
    Storage remote =
        (Storage)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Storage.class},
                (_, method, _) ->
                    method.getName().equals("stat")
                        ? Optional.of(FileInfo.of("far://a", 1, "1"))
                        : false);
    assertThat(
            Dataset.listFiles(
                    List.of(DataFile.of(remote, "far://a"), DataFile.of(folder + "/giant")))
                .explain())
        .contains("Local and remote");
  }

  @Test
  void statisticsCountEachStageAndReachTheFlightRecorder() throws IOException {
    Dataset<Batch<Long>> slow =
        Dataset.range(100)
            .filter(x -> x % 2 == 0)
            .map(x -> {
              LockSupport.parkNanos(10_000_000);
              return x;
            })
            .shuffle(4)
            .batch(10)
            .prefetch();
    try (var recording = new Recording();
        var pass = slow.iterator()) {
      recording.enable("dev.millrace.Stage");
      recording.start();
      pass.forEachRemaining(_ -> {});
      Statistics statistics = pass.statistics();
      assertThat(statistics.stages())
          .map(StageStatistics::elements)
          .containsExactly(100L, 50L, 50L, 50L, 5L, 5L);
      assertThat(statistics.stages().get(3).mostBufferedBytes()).isPositive();
      assertThat(statistics.diagnosis())
          .startsWith("The bottleneck is map at ProfilingTest.java")
          .endsWith("add AUTOTUNE.");
      recording.dump(folder.resolve("a.jfr"));
    }
    assertThat(RecordingFile.readAllEvents(folder.resolve("a.jfr")))
        .map(event -> event.getString("stage") + " " + event.getLong("elements"))
        .contains("batch(10) 5");
  }
}
