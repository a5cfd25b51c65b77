package dev.millrace.contract;

import static dev.millrace.Parallelism.AUTOTUNE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.csv.Csv;
import dev.millrace.engine.chunk.Position;
import dev.millrace.storage.DataFile;
import dev.millrace.text.FixedLengthRecords;
import dev.millrace.text.TextLines;
import dev.millrace.tfrecord.Compression;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/// Holds every reader of files to the rules on order and positions.
class SourceContractTest {
  @TempDir Path folder;

  private final List<byte[]> payloads =
      IntStream.range(0, 11).mapToObj(i -> "x".repeat(i).getBytes(UTF_8)).toList();
  private final List<String> inHex = payloads.stream().map(HexFormat.of()::formatHex).toList();

  @ParameterizedTest
  @EnumSource(Compression.class)
  void tfRecords(Compression compression) {
    TfRecords.shards(folder + "/a").maxRecords(4).compression(compression).write(payloads);
    Configuration.assertRestores(() -> TfRecords.read(folder.toString()), inHex);
    Configuration.assertRestores(
        () -> Dataset.listFiles(folder.toString()).interleave(TfRecords::read, 2, 1, AUTOTUNE),
        Cases.interleaved(inHex.stream().gather(Gatherers.windowFixed(4)).toList(), 2, 1));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16"})
  void csvAndLines(String encoding) throws IOException {
    for (String name : List.of("a.csv", "b.csv")) {
      Files.writeString(
          folder.resolve(name), "x,t\r\n1,\"a\nb\"\r\n\r\n2,é\r\n3,c", Charset.forName(encoding));
    }
    Configuration.assertRestores(
        () -> Csv.read(folder.toString(), Cases.X),
        LongStream.of(1, 2, 3, 1, 2, 3).mapToObj(Cases::row).toList());
    Configuration.assertRestores(
        () -> TextLines.read(folder + "/a.csv"), List.of("x,t", "1,\"a", "b\"", "", "2,é", "3,c"));
  }

  @Test
  void indexedFilesGiveWhatStreamingGives() throws IOException {
    TfRecords.shards(folder + "/r/a").maxRecords(4).write(payloads);
    Files.createFile(folder.resolve("r/a-00001-empty"));
    Configuration.assertRestores(() -> TfRecords.read(folder + "/r").indexed(), inHex);
    Supplier<Dataset<?>> shuffled = () -> TfRecords.read(folder + "/r").globalShuffle();
    List<Object> order = Configuration.ALL.getFirst().drain(shuffled.get(), Position.START);
    assertThat(order).isNotEqualTo(inHex).containsExactlyInAnyOrderElementsOf(inHex);
    Configuration.assertRestores(shuffled, order);
    Files.writeString(
        folder.resolve("a.csv"),
        "\ufeffMy title\n\nx,t\r\n1,\"a\nb\"\r\n\r\n2,é\r\n3,\"c\r\n\r\n\"\r4,d");
    Dataset<Object> drawn =
        Csv.read(folder + "/a.csv").mapRandom((row, random) -> row + " " + random.nextLong());
    Configuration.assertRestores(drawn::indexed, drawn.toList());
    assertThat(Csv.read(folder + "/a.csv", Cases.X).get(3)).isEqualTo(Cases.row(4));
  }

  @Test
  void fixedLengthRecords() throws IOException {
    Path file = Files.write(folder.resolve("raw"), HexFormat.of().parseHex("ff010203040506eeeeee"));
    Configuration.assertRestores(
        () -> FixedLengthRecords.read(DataFile.of(file), 2, 1, 3), List.of("0102", "0304", "0506"));
    assertThatThrownBy(() -> FixedLengthRecords.read(file.toString(), 4).toList())
        .hasMessageContaining("raw, record 2, offset 8: the file ends with 2 bytes");
  }

  @Test
  void storedDatasetsAndCaches() {
    Dataset.range(9).save(folder + "/saved");
    Configuration.assertRestores(
        () -> Dataset.load(folder + "/saved", Long.class), Cases.longs(0, 9));
    var version = new AtomicInteger();
    Configuration.assertRestores(
        () -> Dataset.range(5).cache(folder + "/cache", "v" + version.incrementAndGet() % 60),
        Cases.longs(0, 5));
  }

  @Test
  void whatCannotResumeRefusesByName() {
    for (Dataset<Long> dataset :
        List.of(
            Dataset.fromStream(Stream.of(1L, 2L)),
            Dataset.range(5).map(x -> x, AUTOTUNE.unordered()),
            Dataset.range(5).interleave(Dataset::range, AUTOTUNE.unordered()))) {
      Configuration configuration = Configuration.ALL.getLast();
      try (var pass = configuration.open(dataset.filter(_ -> true), Position.START)) {
        pass.next();
        assertThatThrownBy(pass::position)
            .hasMessageContaining("SourceContractTest.java")
            .hasMessageEndingWith("cannot be resumed");
      }
    }
  }
}
