package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.InputContext;
import dev.millrace.ShardPolicy;
import dev.millrace.Share;
import dev.millrace.format.Format;
import dev.millrace.format.Formats;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.table.DataSource;
import dev.millrace.loader.Loader;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/// Holds every format to the same rules, as a reader and in every command.
@ParameterizedClass
@MethodSource("dev.millrace.cli.FormatSamples#all")
class FormatContractTest {
  @Parameter FormatSamples format;
  @TempDir Path folder;
  private String data;

  @BeforeEach
  void write() {
    data = format.write(folder.resolve("data"));
  }

  private DataSource open() {
    return DataSource.open(List.of(data), ReadSettings.defaults());
  }

  private Dataset<Batch<Row>> load(int batchSize) {
    return Loader.of(data).columns(format.feature(), "label").batches(batchSize);
  }

  private static <T> List<T> rest(Iterator<T> pass) {
    var rest = new ArrayList<T>();
    pass.forEachRemaining(rest::add);
    return rest;
  }

  @Test
  void itIsRecognisedBesideNotesAndHasItsSchema() throws IOException {
    assertThat(Formats.all())
        .map(Format::name)
        .filteredOn(
            name -> !List.of("text", "megatron", "uint16", "uint32", "int32").contains(name))
        .as("every installed format that can hold a label has a row")
        .containsExactlyInAnyOrderElementsOf(
            FormatSamples.all().stream().map(FormatSamples::name).toList());
    Files.writeString(Path.of(data, "README.md"), "# About this data\n");
    DataSource reader = open();
    assertThat(reader.format().name()).isEqualTo(format.name());
    assertThat(reader.features())
        .map(Feature::name)
        .filteredOn(name -> !name.equals("__key__"))
        .containsExactlyInAnyOrder(format.feature(), "label");
    assertThat(reader.rows().toList()).hasSize(FormatSamples.RECORDS).doesNotHaveDuplicates();
  }

  @Test
  void itResumesAtEveryPosition() {
    resumesAtEveryPosition(() -> open().rows());
    resumesAtEveryPosition(() -> load(1).map(batch -> batch.get(0)));
  }

  private static void resumesAtEveryPosition(Supplier<Dataset<Row>> rows) {
    List<Row> all = rows.get().toList();
    assertThat(all).hasSize(FormatSamples.RECORDS).doesNotHaveDuplicates();
    try (DatasetIterator<Row> pass = rows.get().iterator()) {
      for (int taken = 0; taken <= all.size(); taken++) {
        try (DatasetIterator<Row> resumed = rows.get().iterator()) {
          resumed.restore(InputCheckpoint.fromBytes(pass.checkpoint().toBytes()));
          assertThat(rest(resumed)).isEqualTo(all.subList(taken, all.size()));
        }
        if (pass.hasNext()) {
          pass.next();
        }
      }
    }
  }

  @Test
  void workersTogetherGetEachRecordOnce() {
    for (ShardPolicy policy : List.of(ShardPolicy.AUTO, ShardPolicy.FILE, ShardPolicy.DATA)) {
      List<List<Row>> ofWorkers =
          IntStream.range(0, 3)
              .mapToObj(worker ->
                  new InputContext(worker, 3)
                      .share(open().rows().batch(6), policy).toList().stream()
                          .flatMap(share -> share.batch().stream())
                          .toList())
              .toList();
      assertThat(ofWorkers).noneMatch(List::isEmpty);
      assertThat(ofWorkers.stream().flatMap(List::stream))
          .as("%s", policy)
          .containsExactlyInAnyOrderElementsOf(open().rows().toList());
    }
  }

  /// Runs one pass on each worker from `start`, adds `steps` global batches to `batches`, and
  /// returns where they stand.
  private InputCheckpoint runWorkers(
      int workers, InputCheckpoint start, int steps, List<List<Row>> batches) {
    var rows = new TreeMap<Integer, TreeMap<Integer, Row>>();
    var checkpoints = new ArrayList<InputCheckpoint>();
    for (int worker = 0; worker < workers; worker++) {

      try (DatasetIterator<Share<Row>> pass =
          new InputContext(worker, workers).share(load(4)).iterator()) {
        if (start != null) {
          pass.restore(start);
        }
        for (int step = 0; step < steps && pass.hasNext(); step++) {
          Share<Row> share = pass.next();
          for (int i = 0; i < share.places().length; i++) {
            assertThat(
                    rows.computeIfAbsent(step, _ -> new TreeMap<>())
                        .put(share.places()[i], share.batch().get(i)))
                .isNull();
          }
        }
        checkpoints.add(pass.checkpoint());
      }
    }
    rows.values().forEach(batch -> batches.add(List.copyOf(batch.values())));
    return InputCheckpoint.fromBytes(InputCheckpoint.merge(checkpoints).toBytes());
  }

  @Test
  void threeWorkersResumedAsTwoGiveTheBatchesOfOne() {
    var unbroken = new ArrayList<List<Row>>();
    runWorkers(1, null, 99, unbroken);
    assertThat(unbroken.stream().flatMap(List::stream))
        .hasSize(FormatSamples.RECORDS)
        .doesNotHaveDuplicates();
    for (int steps = 1; steps < unbroken.size(); steps++) {
      var broken = new ArrayList<List<Row>>();
      runWorkers(2, runWorkers(3, null, steps, broken), 99, broken);
      assertThat(broken).isEqualTo(unbroken);
    }
  }

  @Test
  void aDamagedRecordIsNamedAndIsTheOnlyOneLost() {
    DataFile damaged = open().files().get(1);
    DataFile.of(damaged.path()).write(format.damage().apply(damaged.read()));
    Run.of("cat", data).fails(damaged.path());
    if (format.isDamagedWhole()) {
      Run.of("cat", data, "--skip-corrupt").fails(damaged.path(), "cut short");
      return;
    }
    assertThat(Run.of("cat", data, "--skip-corrupt").ok().out().lines())
        .hasSize(FormatSamples.RECORDS - 1);
    Run verified = Run.of("verify", data);
    assertThat(verified.status()).isEqualTo(1);
    assertThat(verified.out()).contains(damaged.path(), "11 sound and 1 bad");
  }

  @Test
  void closingAtAnyPositionLeavesNoFileOpen() throws IOException {
    Path descriptors = Path.of("/proc/self/fd");
    assumeTrue(Files.isDirectory(descriptors), "this system does not list open files");
    for (int taken = 1; taken < FormatSamples.RECORDS; taken++) {
      try (DatasetIterator<Row> pass = open().rows().iterator()) {
        for (int i = 0; i < taken; i++) {
          pass.next();
        }
      }
      try (Stream<Path> open = Files.list(descriptors)) {
        assertThat(open.map(FormatContractTest::target)).noneMatch(path -> path.startsWith(data));
      }
    }
  }

  private static String target(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).toString();
    } catch (IOException _) {
      return "";
    }
  }

  @Test
  void itWorksInEveryCommand() throws IOException {
    JsonNode inspected = Run.of("inspect", data, "--json").json();
    assertThat(List.of(inspected.get("format").asText(), inspected.get("records").asInt()))
        .containsExactly(format.name(), FormatSamples.RECORDS);
    assertThat(
            Run.of("cat", data, "--format", format.name().toUpperCase(Locale.ROOT))
                .ok()
                .out()
                .lines())
        .hasSize(FormatSamples.RECORDS)
        .allMatch(line -> line.contains("\"label\":"));
    assertThat(Run.of("verify", data).ok().out()).contains("12 sound and 0 bad");
    Run.of("convert", data, "--out", folder + "/shards", "--shuffle").ok();
    assertThat(TfRecords.read(folder + "/shards/*.tfrecord").map(Examples::parse).toList())
        .hasSize(FormatSamples.RECORDS)
        .allMatch(row -> row.names().contains(format.feature()));
    assertThat(Run.of("profile", data, "--seconds", 0.05).ok().out()).contains("examples/s");
    String validation = format.write(folder.resolve("other"));
    assertThat(
            Run.of(
                    "train",
                    data,
                    "--validation",
                    validation,
                    "--epochs",
                    40,
                    "--out",
                    folder + "/run")
                .json()
                .get("validation_accuracy")
                .asDouble())
        .isEqualTo(1);
    assertThat(
            Run.of("predict", folder + "/run", validation)
                .ok()
                .out()
                .lines()
                .filter(line -> line.contains("\"prediction\":\"1\"")))
        .hasSize(FormatSamples.RECORDS / 2);
  }
}
