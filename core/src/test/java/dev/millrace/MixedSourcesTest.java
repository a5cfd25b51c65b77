package dev.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.storage.DataFile;
import dev.millrace.text.TextLines;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Sources that are mixed by weight are divided among workers, and resume on any number of them.
class MixedSourcesTest {
  @TempDir Path folder;

  private Dataset<Long> files(String name, int first, int count) {
    for (int file = 0; file < 6; file++) {
      Path shard = folder.resolve(name + file);
      if (!Files.exists(shard)) {
        DataFile.of(shard)
            .write(
                IntStream.iterate(first + file, i -> i + 6)
                    .limit(count / 6)
                    .mapToObj(i -> i + "\n")
                    .collect(Collectors.joining())
                    .getBytes(UTF_8));
      }
    }
    return TextLines.read(folder + "/" + name + "*").map(Long::valueOf);
  }

  /// Adds the next `steps` global batches to `batches`, and returns the workers' joint checkpoint.
  private static InputCheckpoint run(
      Supplier<Dataset<Long>> mix,
      int workers,
      InputCheckpoint start,
      int steps,
      List<List<Long>> batches) {
    var rows = new TreeMap<Integer, TreeMap<Integer, Long>>();
    var checkpoints = new ArrayList<InputCheckpoint>();
    for (int worker = 0; worker < workers; worker++) {
      try (DatasetIterator<Share<Long>> pass =
          new InputContext(worker, workers).share(mix.get().batch(12)).iterator()) {
        if (start != null) {
          pass.restore(start);
        }
        for (int step = 0; step < steps && pass.hasNext(); step++) {
          Share<Long> share = pass.next();
          for (int i = 0; i < share.places().length; i++) {
            rows.computeIfAbsent(step, _ -> new TreeMap<>())
                .put(share.places()[i], share.batch().get(i));
          }
        }
        checkpoints.add(pass.checkpoint());
      }
    }
    rows.values().forEach(batch -> batches.add(List.copyOf(batch.values())));
    return InputCheckpoint.merge(checkpoints);
  }

  private static List<Long> assertThreeResumeAsTwo(Supplier<Dataset<Long>> mix, int steps) {
    var unbroken = new ArrayList<List<Long>>();
    run(mix, 1, null, steps, unbroken);
    var broken = new ArrayList<List<Long>>();
    run(mix, 2, run(mix, 3, null, 7, broken), steps - 7, broken);
    assertThat(broken).isEqualTo(unbroken);
    return unbroken.stream().flatMap(List::stream).toList();
  }

  @Test
  void finiteSourcesGiveEachRowOnce() {
    assertThat(
            assertThreeResumeAsTwo(
                () ->
                    Dataset.sampleFrom(
                        List.of(
                            files("a", 0, 120).shuffle(10),
                            Dataset.range(120, 300).globalShuffle()),
                        1,
                        3),
                999))
        .containsExactlyInAnyOrderElementsOf(Dataset.range(300).toList());
  }

  @Test
  void endlessSourcesKeepTheirWeights() {
    List<Long> rows =
        assertThreeResumeAsTwo(
            () ->
                Dataset.sampleFrom(
                    List.of(files("a", 0, 120).repeat(), files("b", 120, 600).repeat()), 3, 1),
            100);
    assertThat(rows).hasSize(1200).filteredOn(row -> row < 120).hasSizeBetween(840, 960);
  }
}
