package dev.millrace;

import static dev.millrace.Parallelism.AUTOTUNE;
import static dev.millrace.tensor.Feature.int64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Compression;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InputContextTest {
  private static final Feature<LongTensor> X = int64("x");
  private static final int BATCH = 11;

  @TempDir static Path folder;

  /// Nine shards of uneven length, plain and compressed, of the numbers below 232.
  @BeforeAll
  static void write() {
    Dataset<byte[]> records =
        Dataset.range(232).map(x -> Examples.toBytes(Row.of(X, LongTensor.scalar(x))));
    TfRecords.shards(folder + "/plain/a").maxRecords(26).write(records);
    TfRecords.shards(folder + "/zipped/a")
        .maxRecords(26)
        .compression(Compression.GZIP)
        .write(records);
    TfRecords.shards(folder + "/one/a").compression(Compression.GZIP).write(records);
  }

  private static Dataset<Long> numbers(Dataset<byte[]> records) {
    return records
        .map(Examples.parser(X))
        .mapRandom((row, random) -> row.get(X).get() + 1000 * random.nextLong(99), AUTOTUNE);
  }

  private static Dataset<Batch<Long>> pipeline(String kind) {
    Dataset<Long> plain = numbers(TfRecords.read(folder + "/plain"));
    return switch (kind) {
      case "indexed" -> plain.globalShuffle().batch(BATCH).prefetch();
      case "repeated" -> plain.indexed().shuffle(20).repeat(2).batch(BATCH).repeat(2).take(70);
      case "dropped" -> plain.globalShuffle().batch(BATCH, Remainder.DROP);
      case "tiny" -> plain.globalShuffle().take(9).batch(2);
      case "mapped" -> plain.globalShuffle().batch(BATCH).map(batch -> Batch.of(batch.reversed()));
      case "blocks" -> plain.blockShuffle(3, 4).batch(BATCH).prefetch();
      case "reshuffled" -> plain.globalShuffle().blockShuffle(3, 4).batch(BATCH);
      case "endless" -> plain.repeat().batch(BATCH).prefetch();
      case "streamed" ->
          numbers(
                  Dataset.listFiles(folder + "/zipped")
                      .shuffleAll()
                      .interleave(TfRecords::read, AUTOTUNE))
              .shuffle(40)
              .batch(BATCH)
              .prefetch();
      default -> numbers(TfRecords.read(folder + "/one")).filter(_ -> true).shuffle(9).batch(BATCH);
    };
  }

  /// The iterators of all the workers of a job.
  private record Job(List<DatasetIterator<Share<Long>>> workers) {
    static Job of(String kind, int workers, ShardPolicy policy) {
      return new Job(
          IntStream.range(0, workers)
              .mapToObj(w -> new InputContext(w, workers).share(pipeline(kind), policy).iterator())
              .toList());
    }

    List<List<Long>> steps(int most) {
      var batches = new ArrayList<List<Long>>();
      while (batches.size() < most && workers.stream().anyMatch(Iterator::hasNext)) {
        var rows = new TreeMap<Integer, Long>();
        for (Share<Long> share :
            workers.stream().filter(Iterator::hasNext).map(Iterator::next).toList()) {
          for (int i = 0; i < share.batch().size(); i++) {
            assertThat(rows.put(share.places()[i], share.batch().get(i))).isNull();
          }
        }
        batches.add(List.copyOf(rows.values()));
      }
      return batches;
    }

    InputCheckpoint stop() {
      workers.forEach(DatasetIterator::close);
      return InputCheckpoint.fromBytes(
          InputCheckpoint.merge(workers.stream().map(DatasetIterator::checkpoint).toList())
              .toBytes());
    }
  }

  private static List<Long> sorted(List<? extends List<Long>> batches) {
    return batches.stream().flatMap(List::stream).map(x -> x % 1000).sorted().toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "indexed",
        "repeated",
        "dropped",
        "tiny",
        "mapped",
        "blocks",
        "reshuffled",
        "streamed",
        "one file"
      })
  void globalBatchesAndCheckpointsFitAnyNumberOfWorkers(String kind) {
    List<Batch<Long>> own = pipeline(kind).toList();
    List<List<Long>> expected = Job.of(kind, 1, ShardPolicy.AUTO).steps(999);
    assertThat(sorted(expected)).isEqualTo(sorted(own));
    assertThat(expected.equals(own))
        .as("only logical shards change the batches")
        .isEqualTo(!kind.matches("blocks|streamed"));
    for (int workers : new int[] {2, 3, 10, 13}) {
      assertThat(Job.of(kind, workers, ShardPolicy.AUTO).steps(999)).isEqualTo(expected);
      assertThat(Job.of(kind, workers, ShardPolicy.DATA).steps(999)).isEqualTo(own);
    }
    for (int taken = 0; taken <= expected.size(); taken++) {
      Job before = Job.of(kind, 1 + taken % 3, ShardPolicy.AUTO);
      before.steps(taken);
      InputCheckpoint first = before.stop();
      Job between = Job.of(kind, 4 - taken % 4, ShardPolicy.AUTO);
      between.workers.forEach(worker -> worker.restore(first));
      List<List<Long>> rest = between.steps(2);
      InputCheckpoint second = between.stop();
      Job after = Job.of(kind, 2, ShardPolicy.AUTO);
      after.workers.forEach(worker -> worker.restore(second));
      rest.addAll(after.steps(999));
      assertThat(rest).as("after %d", taken).isEqualTo(expected.subList(taken, expected.size()));
    }
  }

  @Test
  void byFileEveryExampleComesOnceAndOffGivesAllToAll() {
    for (int workers : new int[] {2, 4, 12}) {
      assertThat(sorted(Job.of("streamed", workers, ShardPolicy.FILE).steps(9999)))
          .isEqualTo(Dataset.range(232).toList());
    }
    assertThat(
            sorted(
                new InputContext(1, 8)
                    .share(pipeline("streamed"), ShardPolicy.FILE)
                    .map(Share::batch)
                    .toList()))
        .isEqualTo(Dataset.range(26, 52).toList());
    assertThat(
            new InputContext(1, 2)
                .share(pipeline("streamed"), ShardPolicy.OFF)
                .map(Share::batch)
                .toList())
        .isEqualTo(pipeline("streamed").toList());
    assertThatThrownBy(() -> Job.of("indexed", 2, ShardPolicy.FILE))
        .hasMessageContaining("'globalShuffle(seed 0)' cannot");
    InputCheckpoint onTwo = Job.of("streamed", 2, ShardPolicy.FILE).stop();
    assertThatThrownBy(
            () -> Job.of("streamed", 3, ShardPolicy.FILE).workers.getFirst().restore(onTwo))
        .hasMessageContaining("3 shards by file");
  }

  @Test
  void anEndlessRepeatFavoursNoShard() {
    Job job = Job.of("endless", 3, ShardPolicy.AUTO);
    assertThat(sorted(job.steps(232)))
        .isEqualTo(Dataset.range(232).repeat(BATCH).stream().sorted().toList());
    job.stop();
  }

  @Test
  void eachWorkerReadsOnlyItsOwnRows() {
    for (String kind : List.of("indexed", "blocks", "streamed")) {
      DatasetIterator<Share<Long>> pass = new InputContext(1, 3).share(pipeline(kind)).iterator();
      var rows = new AtomicLong();
      pass.forEachRemaining(share -> rows.addAndGet(share.batch().size()));
      assertThat(rows.get()).isBetween(60L, 100L);
      assertThat(
              pass.statistics().stages().stream()
                  .filter(stage -> stage.name().equals("read TFRecord"))
                  .mapToLong(StageStatistics::elements)
                  .sum())
          .as(kind)
          .isEqualTo(rows.get());
    }
  }

  @Test
  void aShareIsSplitAsTensorFlowSplitsIt() {
    Batch<Row> five = Batch.ofSlices(Row.of(X, LongTensor.of(1, 2, 3, 4, 5)));
    assertThat(Share.of(five).split(4))
        .map(part -> part.batch().get(X))
        .containsExactly(
            LongTensor.of(1, 2), LongTensor.of(3, 4), LongTensor.of(5), LongTensor.of());
  }
}
