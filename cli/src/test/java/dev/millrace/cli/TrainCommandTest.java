package dev.millrace.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrainCommandTest {
  private static final Path FASHION = Run.ROOT.resolve("data/fashion-mnist");

  @TempDir Path folder;

  /// A table whose label needs its text column, a scaled number and a missing one.
  static Path table(Path file, int rows) throws IOException {
    var random = new Random(rows);
    var text = new StringBuilder("id,colour name,size,age,label,price\n");
    for (int i = 0; i < rows; i++) {
      boolean red = random.nextBoolean();
      boolean aged = random.nextInt(5) > 0;
      int size = 100_000 + random.nextInt(1000);
      text.append(
              String.join(
                  ",",
                  "row" + i,
                  red ? "red" : "blü",
                  "" + size,
                  aged ? "" + random.nextInt(90) : "NA",
                  !aged || (red && size > 100_500) ? "yes" : "no",
                  size * 2 + ".5"))
          .append('\n');
    }
    return Files.writeString(file, text);
  }

  private Run train(Object... args) {
    return Run.of(
        Stream.concat(Stream.of("train", "--out", folder.resolve("run")), Stream.of(args))
            .toArray());
  }

  @Test
  void theShippedDataTrainsAndAFinishedRunIsLeftAlone() throws IOException {
    Object[] args = {FASHION + "/train-*", "--validation", FASHION + "/test-*", "--model", "mlp"};
    JsonNode metrics = train(args).json();
    assertThat(metrics.get("validation_accuracy").asDouble()).isGreaterThanOrEqualTo(0.78);
    assertThat(List.of(metrics.get("steps").asInt(), metrics.get("examples").asInt()))
        .containsExactly(625, 20_000);
    FileTime written = Files.getLastModifiedTime(folder.resolve("run/saved_model/saved_model.pb"));
    assertThat(train(args).ok().err()).contains("finished already");
    train(FASHION + "/test-*").fails("holds a run on other data");
    assertThat(Files.getLastModifiedTime(folder.resolve("run/saved_model/saved_model.pb")))
        .isEqualTo(written);
  }

  @Test
  void tablesAreScaledEncodedAndFilledInAsCsvAndAsRecords() throws IOException {
    Path csv = table(folder.resolve("train.csv"), 3000);
    Path held = table(folder.resolve("eval.csv"), 500);
    Run run = train(csv, "--validation", held);
    assertThat(run.json().get("validation_accuracy").asDouble()).isGreaterThan(0.95);
    assertThat(run.err())
        .contains(
            "not used: nearly all its values differ",
            "where missing, the mean and a flag",
            "2 classes (no, yes)");
    Run.of("convert", csv, "--out", folder + "/a").ok();
    Run.of("convert", held, "--out", folder + "/b").ok();
    assertThat(
            Run.of(
                    "train",
                    folder + "/a",
                    "--validation",
                    folder + "/b",
                    "--out",
                    folder + "/records")
                .json()
                .get("validation_accuracy")
                .asDouble())
        .isGreaterThan(0.95);
    assertThat(
            Run.of("train", csv, "--label", "price", "--out", folder + "/price")
                .json()
                .get("loss")
                .asDouble())
        .as("the variance is 333,000")
        .isLessThan(3000);
  }

  private Path csv(String header, IntFunction<String> row) throws IOException {
    return Files.writeString(
        folder.resolve("a.csv"),
        IntStream.range(0, 600).mapToObj(row).collect(joining("\n", header + "\n", "\n")));
  }

  @Test
  void largeNumbersThatLieCloseAreToldApart() throws IOException {
    assertThat(
            train(csv("t,label", i -> (1_700_000_000 + i % 60) + "," + i % 60 / 30), "--epochs", 10)
                .json()
                .get("accuracy")
                .asDouble())
        .isGreaterThan(0.9);
  }

  @Test
  void doubtfulLabelsAndNamesAreRefused() throws IOException {
    train(csv("x,label", i -> i + ",$" + i)).fails("600 different values", "--task classify");
    train(csv("a b,a_b,label", i -> i % 7 + ",1," + i % 2)).fails("'a b' and 'a_b'");
    train(csv("x,label", i -> i + "," + (i == 7 ? "" : i % 2)))
        .fails("line 9", "needs one value here, and has 0");
  }

  @Test
  void classFoldersNeedNoLabel() throws IOException {
    Path photos = CommandsTest.photos(folder);
    JsonNode metrics =
        train(
                photos,
                "--validation",
                CommandsTest.photos(Files.createDirectory(folder.resolve("other"))),
                "--steps",
                30,
                "--batch-size",
                5)
            .json();
    assertThat(metrics.toString())
        .contains(
            "\"steps\":30,\"examples\":120", "\"validation_accuracy\":1.0", "[\"dark\",\"light\"]");
  }

  @Test
  void badInputGivesOneMessageWithItsPlace() throws IOException {
    Path csv = table(folder.resolve("train.csv"), 50);
    train(csv, "--label", "lable").fails("train.csv", "no column 'lable'", "label, price");
    train(folder + "/absent-*").fails("absent-*", "no file matches");
    Files.writeString(csv, "x,red,1O0,5,no,1\n", StandardOpenOption.APPEND);
    train(csv).fails("train.csv, line 52", "'size'", "1O0");
    byte[] shard = Files.readAllBytes(FASHION.resolve("test-00000-of-00001.tfrecord"));
    shard[20] ^= 1;
    train(Files.write(folder.resolve("shard"), shard))
        .fails("shard, record 0, offset 0", "checksum");
    Path photos = CommandsTest.photos(folder);
    Files.writeString(photos.resolve("dark/page.jpg"), "<html>");
    train(photos).fails("page.jpg", "HTML");
    assertThat(folder.resolve("run/metrics.json")).doesNotExist();
  }
}
