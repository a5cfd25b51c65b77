package dev.millrace;

import static dev.millrace.Parallelism.AUTOTUNE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InputCheckpointTest {
  @TempDir Path folder;

  private static <T> byte[] after(Dataset<T> dataset, long epoch, int elements) {
    try (DatasetIterator<T> pass = dataset.iterator(epoch)) {
      for (int i = 0; i < elements; i++) {
        pass.next();
      }
      var _ = pass.hasNext(); // Looking ahead must not move the position.
      return pass.checkpoint().toBytes();
    }
  }

  private static <T> List<T> rest(Dataset<T> dataset, byte[] checkpoint) {
    var rest = new ArrayList<T>();
    DatasetIterator<T> pass = dataset.iterator();
    pass.restore(InputCheckpoint.fromBytes(checkpoint));
    pass.forEachRemaining(rest::add);
    return rest;
  }

  private static Dataset<Batch<Long>> pipeline() {
    return Dataset.range(6)
        .shuffleAll()
        .interleave(x -> Dataset.range(10 * x, 10 * x + 9).globalShuffle(), 2, 1, AUTOTUNE)
        .mapRandom((x, random) -> x + 100 * random.nextLong(9), AUTOTUNE)
        .filter(x -> x % 5 != 0)
        .shuffle(7)
        .batch(4)
        .repeat(2)
        .prefetch();
  }

  @Test
  void theStoredFormResumesItsEpochAndTheNextFollows() {
    Dataset<Batch<Long>> whole = pipeline();
    whole.count();
    List<Batch<Long>> second = whole.toList();
    List<Batch<Long>> third = whole.toList();
    for (int taken = 0; taken <= second.size(); taken++) {
      Dataset<Batch<Long>> fresh = pipeline();
      assertThat(rest(fresh, after(pipeline(), 1, taken)))
          .isEqualTo(second.subList(taken, second.size()));
      assertThat(fresh.toList()).isEqualTo(third);
    }
  }

  @Test
  void theSampleOfVersionOneOpens() throws IOException {
    List<Batch<Long>> all = pipeline().toList();
    assertThat(
            rest(
                pipeline(),
                Files.readAllBytes(Path.of("src/test/resources/version-1.millrace-input"))))
        .isEqualTo(all.subList(5, all.size()));
  }

  @Test
  void checkpointsAreSmallWhateverTheData() {
    TfRecords.shards(folder + "/a")
        .count(300)
        .write(Dataset.<byte[]>of(new byte[1000]).repeat(30_000));
    assertThat(
            after(
                    TfRecords.read(folder.toString()).globalShuffle().batch(8).repeat().prefetch(),
                    3,
                    5000)
                .length)
        .isLessThan(4096);
    assertThat(
            after(
                    Dataset.listFiles(folder.toString())
                        .interleave(TfRecords::read, AUTOTUNE)
                        .shuffle(10_000)
                        .batch(8),
                    0,
                    2000)
                .length)
        .isLessThan(8192);
  }

  @Test
  void anotherPlanSeedOrFileIsRefusedByName() {
    TfRecords.shards(folder + "/a").count(3).write(Dataset.<byte[]>of(new byte[1]).repeat(9));
    Function<Integer, Dataset<Batch<byte[]>>> batches =
        size -> TfRecords.read(folder.toString()).shuffle(2).batch(size);
    byte[] saved = after(batches.apply(2), 0, 1);
    assertThat(rest(batches.apply(2).prefetch(), saved)).as("prefetch does not count").hasSize(4);
    assertThatThrownBy(() -> rest(batches.apply(3), saved))
        .hasMessageContaining("another pipeline, which differs at 'batch(3)'");
    assertThatThrownBy(() -> rest(batches.apply(2).withSeed(4), saved))
        .hasMessageContaining("of the seed 0");
    TfRecords.write(Dataset.<byte[]>of(new byte[2]), folder + "/a-00001-of-00003.tfrecord");
    assertThatThrownBy(() -> rest(batches.apply(2), saved))
        .hasMessageContaining("a-00001-of-00003.tfrecord is new or has changed");
    assertThatThrownBy(() -> rest(Dataset.of(1, 3), after(Dataset.of(1, 2), 0, 1)))
        .hasMessageContaining("differs at 'elements'");
  }

  @Test
  void everyDamagedByteIsFound() {
    byte[] sound = after(pipeline(), 0, 3);
    for (int at = 0; at < sound.length; at++) {
      byte[] flipped = sound.clone();
      flipped[at] ^= 2;
      byte[] cut = Arrays.copyOf(sound, at);
      assertThatThrownBy(() -> InputCheckpoint.fromBytes(flipped))
          .isInstanceOf(DataException.class);
      assertThatThrownBy(() -> InputCheckpoint.fromBytes(cut)).isInstanceOf(DataException.class);
    }
  }
}
