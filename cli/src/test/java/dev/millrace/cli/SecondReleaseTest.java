package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.json.JsonLines;
import dev.millrace.parquet.Parquet;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// What release 0.2.0 has stored still opens. [#main] wrote the samples.
class SecondReleaseTest {
  private static final Path SAMPLES = Path.of("src/test/resources/release-0.2.0");
  private static final Feature<LongTensor> ID = Feature.int64("id");

  @TempDir Path folder;

  private static void writeData(Path folder) throws IOException {
    String lines =
        IntStream.range(0, 200)
            .mapToObj(
                i -> "{\"id\": %d, \"word\": \"w%d\", \"label\": %d}\n".formatted(i, i % 6, i % 2))
            .collect(joining());
    Files.writeString(folder.resolve("a.jsonl"), lines);
    Files.copy(
        Run.ROOT.resolve("formats/parquet/src/test/resources/layouts/snappy.parquet"),
        folder.resolve("a.parquet"));
    for (String name : List.of("a.jsonl", "a.parquet")) {
      Files.setLastModifiedTime(folder.resolve(name), FileTime.fromMillis(1_700_000_000_000L));
    }
  }

  private static Map<String, Dataset<Row>> pipelines(Path folder) {
    return Map.of(
        "jsonl",
        JsonLines.read(folder + "/a.jsonl", ID).globalShuffle().take(60),
        "parquet",
        Parquet.read(folder + "/a.parquet", ID).blockShuffle(16, 4).take(60));
  }

  private static Run train(Path folder, int steps) {
    return Run.of(
        "train",
        folder + "/a.jsonl",
        "--exclude",
        "id",
        "--hidden",
        4,
        "--steps",
        steps,
        "--out",
        folder + "/run");
  }

  public static void main(String[] args) throws IOException {
    Path folder = Files.createTempDirectory("samples");
    writeData(folder);
    train(folder, 3).ok();
    for (DataFile file :
        DataFile.of(folder + "/run").walk().stream()
            .filter(each -> each.path().matches(".*/(run.json|checkpoints/step-3|saved_model/.*)"))
            .toList()) {
      DataFile.of(SAMPLES.resolve(folder.relativize(Path.of(file.path())))).write(file.read());
    }
    DataFile.of(SAMPLES + "/predictions")
        .write(
            Run.of("predict", folder + "/run", folder + "/a.jsonl")
                .ok()
                .out()
                .lines()
                .limit(1)
                .collect(joining())
                .getBytes(UTF_8));
    pipelines(folder)
        .forEach((name, rows) -> {
          try (DatasetIterator<Row> pass = rows.iterator()) {
            pass.next();
            DataFile.of(SAMPLES + "/" + name + ".millrace-input")
                .write(pass.checkpoint().toBytes());
            var rest = new ArrayList<Row>();
            pass.forEachRemaining(rest::add);
            Dataset.from(rest).save(SAMPLES + "/" + name + "-rest.millrace");
          }
        });
  }

  @BeforeEach
  void copySamples() throws IOException {
    writeData(folder);
    DataFile.of(SAMPLES)
        .walk()
        .forEach(file ->
            DataFile.of(folder.resolve(SAMPLES.relativize(Path.of(file.path()))))
                .write(file.read()));
  }

  @Test
  void itsModelPredictsAndItsRunGoesOn() throws IOException {
    var json = new ObjectMapper();
    JsonNode then = json.readTree(SAMPLES.resolve("predictions").toFile());
    JsonNode now = Run.of("predict", folder + "/run/saved_model", folder + "/a.jsonl").json();
    assertThat(now.get("prediction")).isEqualTo(then.get("prediction"));
    assertThat(now.get("probabilities").elements().next().asDouble())
        .isCloseTo(then.get("probabilities").elements().next().asDouble(), within(1e-5));
    assertThat(train(folder, 6).json().get("resumed_from_step").asInt()).isEqualTo(3);
  }

  @Test
  void itsCheckpointsGiveTheRowsOfItsStoredDatasets() {
    pipelines(folder)
        .forEach((name, rows) -> {
          try (DatasetIterator<Row> pass = rows.iterator()) {
            pass.restore(
                InputCheckpoint.fromBytes(
                    DataFile.of(folder + "/" + name + ".millrace-input").read()));
            assertThat(pass)
                .toIterable()
                .hasSize(59)
                .containsExactlyElementsOf(
                    Dataset.load(folder + "/" + name + "-rest.millrace", Row.class).toList());
          }
        });
  }
}
