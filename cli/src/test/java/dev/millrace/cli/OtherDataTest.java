package dev.millrace.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.image.Images;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.UInt8Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// A model is given data that writes its values otherwise than the training data did.
class OtherDataTest {
  private static final Path TIMES = Path.of("src/test/resources/times");

  @TempDir Path folder;

  private Path file(String name, String head, IntFunction<String> line) throws IOException {
    return Files.writeString(
        folder.resolve(name),
        IntStream.range(0, 200).mapToObj(line).collect(joining("\n", head, "\n")));
  }

  private Path trained(Path data) {
    Path run = folder.resolve("run");
    Run.of("train", data, "--hidden", 4, "--epochs", 5, "--out", run).ok();
    return run;
  }

  @Test
  void categoriesMatchInAnyLetterCaseAndNewOnesDrawAWarning() throws IOException {
    Path table = file("a.csv", "member,label\n", i -> i % 2 == 0 ? "True,Yes" : "False,No");
    Path run = trained(table);
    Path lines =
        file(
            "a.jsonl",
            "",
            i ->
                "{\"member\": %b, \"label\": \"%s\"}"
                    .formatted(i % 2 == 0, i % 2 == 0 ? "yes" : "NO"));
    Run predicted = Run.of("predict", run, lines).ok();
    assertThat(predicted.out()).isEqualTo(Run.of("predict", run, table).out());
    assertThat(predicted.err()).doesNotContain("warning");
    assertThat(Run.of("evaluate", run, lines, "--json").json())
        .isEqualTo(Run.of("evaluate", run, table, "--json").json());

    Path other = file("b.csv", "member,label\n", i -> i % 2 == 0 ? "Y,Yes" : "False,No");
    for (String command : new String[] {"predict", "evaluate"}) {
      assertThat(Run.of(command, run, other).ok().err())
          .contains("50% of the values of 'member' are not in the training data, such as 'Y'");
    }
    assertThat(Run.of("evaluate", run, file("c.csv", "member,label\n", _ -> "True,maybe")).err())
        .contains("'maybe'", "2 classes: No, Yes");
  }

  @Test
  void aDateThatCannotBeReadIsNamedByItsPlace() throws IOException {
    Path run =
        trained(file("a.csv", "day,label\n", i -> "%d/03/2024,%d".formatted(1 + i % 28, i % 2)));
    Run refused =
        Run.of(
            "predict",
            run,
            file("b.csv", "day,label\n", i -> "03/%d/2024,0".formatted(1 + i % 28)));
    assertThat(refused.err()).contains("b.csv", "line 14", "in 'day'", "03/13/2024");
  }

  @Test
  void timestampsAreNotTakenForDates() {
    Path dates = TIMES.resolve("dates.parquet");
    Path timestamps = TIMES.resolve("timestamps.parquet");
    Path run = trained(dates);
    assertThat(Run.of("predict", run, dates).ok().out()).hasLineCount(40);
    String refusal = "'day' holds timestamps here, but dates in the training data";
    assertThat(Run.of("predict", run, timestamps).err()).contains(refusal);
    assertThat(Run.of("evaluate", run, timestamps).err()).contains(refusal);
    assertThat(
            Run.of("train", dates, "--validation", timestamps, "--out", folder.resolve("b")).err())
        .contains(refusal);
  }

  /// Writes a folder of dark cats or light dogs, and returns its shards.
  private Path converted(String name, String... classes) {
    for (String kind : classes) {
      for (int i = 0; i < 10; i++) {
        var pixels = new byte[8 * 8 * 3];
        Arrays.fill(pixels, (byte) (i + (kind.equals("dog") ? 230 : 0)));
        DataFile.of(folder.resolve(name + "/" + kind + "/" + i + ".jpg"))
            .write(Images.encodeJpeg(UInt8Tensor.wrap(pixels, 8, 8, 3), 90));
      }
    }
    Path shards = folder.resolve(name + "-shards");
    Run.of("convert", folder.resolve(name), "--out", shards).ok();
    return shards;
  }

  @Test
  void shardsThatWereConvertedApartAgreeOnTheirClasses() throws IOException {
    Path both = converted("both", "cat", "dog");
    Path dogs = converted("dogs", "dog");
    Path run = folder.resolve("run");
    Run trained =
        Run.of("train", both, "--validation", dogs, "--model", "mlp", "--epochs", 20, "--out", run);
    assertThat(trained.json().get("validation_accuracy").asDouble()).isEqualTo(1);
    for (Path data : new Path[] {dogs, folder.resolve("dogs")}) {
      assertThat(Run.of("evaluate", run, data, "--json").json().get("accuracy").asDouble())
          .isEqualTo(1);
    }
    assertThat(Run.of("evaluate", run, converted("eels", "eel")).err())
        .contains("'eel'", "2 classes: cat, dog");
    assertThat(Run.of("train", both, dogs, "--out", folder.resolve("b")).err())
        .contains("number their classes differently");
  }
}
