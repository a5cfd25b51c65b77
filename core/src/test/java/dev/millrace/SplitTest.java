package dev.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.text.TextLines;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SplitTest {
  @TempDir Path folder;

  private void write(String path) {
    DataFile.of(folder.resolve(path))
        .write((path.substring(path.indexOf('/')) + "\n").getBytes(UTF_8));
  }

  private List<String> heldOut(String root) {
    return Dataset.listFiles(folder + "/" + root)
        .interleave(TextLines::read, 3)
        .split(0.2)
        .validation()
        .toList();
  }

  @Test
  void filesOfOneNameFallOnBothSidesAndStayThereWhenMoved() throws IOException {
    IntStream.range(0, 200).forEach(i -> write("here/" + i + "/part-0"));
    List<String> before = heldOut("here");
    assertThat(before).hasSizeBetween(25, 55);
    Files.move(
        folder.resolve("here"), Files.createDirectory(folder.resolve("deeper")).resolve("there"));
    assertThat(heldOut("deeper/there")).isEqualTo(before);
    Dataset<String> lines = TextLines.read(folder + "/deeper");
    List<String> shared =
        IntStream.range(0, 2)
            .boxed()
            .flatMap(worker ->
                new InputContext(worker, 2)
                    .share(lines.split(0.2).validation().batch(16)).toList().stream())
            .flatMap(share -> share.batch().stream())
            .toList();
    assertThat(shared).containsExactlyInAnyOrderElementsOf(before);
  }

  @Test
  void aFileWhoseNameIsItsOwnKeepsItsPartBesideRepeatedOnes() {
    IntStream.range(0, 50).forEach(i -> write("data/" + i % 3 + "/" + i + ".txt"));
    List<String> distinct = heldOut("data");
    IntStream.range(0, 3).forEach(i -> write("data/" + i + "/same"));
    assertThat(heldOut("data").stream().filter(line -> line.endsWith(".txt")))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(distinct);
  }

  @Test
  void keysThatMeanTheSameStayTogetherInAnyOrder() {
    Dataset<Long> rows = Dataset.range(1000);
    Split<Long> parts = rows.shuffle(100).splitBy(x -> x % 100, 0.2);
    Set<Long> keys = Set.copyOf(parts.validation().map(x -> x % 100).toList());
    assertThat(keys)
        .hasSizeBetween(10, 30)
        .doesNotContainAnyElementsOf(parts.train().map(x -> x % 100).toList());
    assertThat(parts.validation().count() + parts.train().count()).isEqualTo(1000);
    for (Function<Long, Object> key :
        List.<Function<Long, Object>>of(
            x -> x.intValue(), x -> x.doubleValue(), LongTensor::scalar, List::of)) {
      assertThat(rows.take(100).splitBy(key, 0.2).validation().toList())
          .containsExactlyInAnyOrderElementsOf(keys);
    }
    assertThat(rows.splitBy(x -> "p" + x, 0.2).validation().toList())
        .isEqualTo(rows.splitBy(x -> BytesTensor.scalar("p" + x), 0.2).validation().toList())
        .isNotEqualTo(rows.splitBy(x -> "p" + x, 0.2, 1).validation().toList());
    assertThatThrownBy(rows.splitBy(_ -> new Object(), 0.2).train()::count)
        .hasMessageContaining("cannot be a key");
  }

  @Test
  void theSidesOfAZipShareTheirDrawsUnlessToldOtherwise() {
    Dataset<Pair<Long, Long>> views =
        Dataset.range(50).shuffle(50).mapRandom((x, random) -> new Pair<>(x, random.nextLong()));
    assertThat(Dataset.zip(views, views).toList())
        .allMatch(pair -> pair.first().equals(pair.second()));
    assertThat(Dataset.zip(views, views).explain())
        .contains("same random numbers", "Draws.INDEPENDENT");
    var three = Dataset.zip(Dataset.zip(views, views, Draws.INDEPENDENT), views, Draws.INDEPENDENT);
    assertThat(three.explain()).doesNotContain("same random numbers");
    for (var pairs : three.toList()) {
      var all = List.of(pairs.first().first(), pairs.first().second(), pairs.second());
      assertThat(all.stream().map(Pair::first).distinct()).hasSize(1);
      assertThat(all.stream().map(Pair::second)).doesNotHaveDuplicates();
    }
  }
}
