package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.InputContext;
import dev.millrace.Share;
import dev.millrace.format.Filter;
import dev.millrace.loader.Loader;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Java programs and the commands read the tables that Spark has written.
class TablesTest {
  @TempDir Path folder;
  private Path vectors;

  @BeforeEach
  void unpack() throws IOException {
    try (var zip = new ZipInputStream(TablesTest.class.getResourceAsStream("/tables/spark.zip"))) {
      for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
        DataFile.of(folder).resolve(entry.getName()).write(zip.readAllBytes());
      }
    }
    vectors = folder.resolve("delta/vectors");
  }

  private static List<Object> ids(Batch<Row> batch) {
    Column ids = batch.columns().orElseThrow().column(0);
    return IntStream.range(0, ids.length()).mapToObj(ids::get).toList();
  }

  private Dataset<Batch<Row>> batches() {
    return Loader.of(vectors.toString()).columns("id").seed(3).batches(60);
  }

  /// Hides the versions after the first delete, and returns what brings them back.
  private Runnable rewind() throws IOException {
    Path log = vectors.resolve("_delta_log");
    Path whole = Files.move(log, folder.resolve("log"));
    for (String name : List.of("%020d.json".formatted(0), "%020d.json".formatted(1))) {
      DataFile.of(log).resolve(name).write(Files.readAllBytes(whole.resolve(name)));
    }
    return () ->
        DataFile.of(whole)
            .walk()
            .forEach(file -> DataFile.of(log).resolve(file.name()).write(file.read()));
  }

  @Test
  void aCheckpointOpensItsOwnSnapshotOnAnyNumberOfWorkers() throws IOException {
    Runnable change = rewind();
    List<List<Object>> unbroken = batches().toList().stream().map(TablesTest::ids).toList();
    assertThat(unbroken.stream().mapToInt(List::size).sum()).isEqualTo(540);
    InputCheckpoint checkpoint;
    try (DatasetIterator<Share<Row>> shares = new InputContext(2, 3).share(batches()).iterator()) {
      shares.next();
      assertThat(ids(shares.next().batch())).isEqualTo(unbroken.get(1).subList(40, 60));
      checkpoint = shares.checkpoint();
    }
    change.run();
    assertThat(batches().toList().stream().mapToInt(Batch::size).sum()).isEqualTo(496);
    var resumed = new ArrayList<List<Object>>();
    try (DatasetIterator<Share<Row>> shares = new InputContext(0, 2).share(batches()).iterator()) {
      shares.restore(checkpoint);
      shares.forEachRemaining(share -> resumed.add(ids(share.batch())));
    }
    assertThat(resumed)
        .isEqualTo(unbroken.stream().skip(2).map(batch -> batch.subList(0, 30)).toList());
  }

  @Test
  void aLoaderTakesAVersionAFilterAndABalance() {
    List<Object> small =
        Loader.of(vectors.toString())
            .version("0")
            .filter(Filter.where("id", "<", 300).and("small", "in", List.of(1, 2)))
            .balance("word")
            .columns("id")
            .filter(Filter.parse("word in w é1, w é2"))
            .batches(100)
            .toList()
            .stream()
            .flatMap(batch -> ids(batch).stream())
            .toList();
    assertThat(small)
        .hasSize(14)
        .allMatch(id ->
            (Long) id < 300
                && List.of(1L, 2L).contains((Long) id % 7)
                && List.of(1L, 2L).contains((Long) id % 13));
  }

  @Test
  void theCommandsTakeAVersionAndFilters() {
    String equality = folder.resolve("iceberg/equality").toString();
    assertThat(Run.of("cat", vectors, "--filter", "id>=547").out().lines()).hasSize(4);
    assertThat(Run.of("cat", vectors, "--filter", "id>=547", "--table-version", "0").out().lines())
        .hasSize(53);
    assertThat(Run.of("cat", equality, "--filter", "word=w é1").out().lines())
        .singleElement()
        .asString()
        .contains("1000");
    for (String command : List.of("inspect", "verify", "index", "profile")) {
      assertThat(Run.of(command, equality).status()).as(command).isZero();
    }
    assertThat(Run.of("cat", vectors, "--filter", "id>x").err())
        .contains("'id' is int64, and cannot be compared with 'x'");
  }

  @Test
  void anUnfinishedRunGoesOnWithItsSnapshot() throws IOException {
    Runnable change = rewind();
    Path out = folder.resolve("run");
    Object[] train = {"train", vectors, "--label", "small", "--epochs", "1", "--out", out};
    assertThat(Run.of(train).status()).isZero();
    Files.delete(out.resolve("metrics.json"));
    change.run();
    assertThat(Run.of(train).status()).isZero();
    assertThat(Run.of(train).err()).contains("holds a run on other data");
  }
}
