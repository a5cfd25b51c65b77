package dev.millrace;

import static dev.millrace.Parallelism.AUTOTUNE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.text.TextLines;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// What the engine does with the traits of stages, those inside `flatMap` included.
class TraitsTest {
  @TempDir Path folder;

  private Dataset<DataFile> files(int count, int lines) throws IOException {
    for (int f = 0; f < count; f++) {
      int first = 10_000 + f * lines;
      Files.write(
          folder.resolve((100 + f) + ".txt"),
          IntStream.range(first, first + lines).mapToObj(String::valueOf).toList());
    }
    return Dataset.listFiles(folder + "/*.txt");
  }

  @Test
  void anInnerShuffleGivesANewOrderInEachEpochOfDatasetsBuiltOnIt() {
    Dataset<Long> shuffled =
        Dataset.range(2).flatMap(_ -> Dataset.of(0).flatMap(_ -> Dataset.range(50).shuffle(50)));
    List<List<Long>> epochs =
        IntStream.range(0, 3).mapToObj(_ -> shuffled.take(100).toList()).toList();
    assertThat(epochs).doesNotHaveDuplicates();
    var third = new ArrayList<Long>();
    shuffled.iterator(2).forEachRemaining(third::add);
    assertThat(third).isEqualTo(epochs.getLast());
    assertThat(shuffled.withSeed(0).toList()).isEqualTo(epochs.getFirst());
    assertThat(shuffled.take(5).explain()).contains("take(5) follows a shuffle");
  }

  @Test
  void aFlatMapThatIsNotRandomSharesNoEpochs() {
    Dataset<Long> plain = Dataset.range(2).flatMap(_ -> Dataset.range(50));
    assertThat(plain.shuffle(100).toList()).isEqualTo(plain.shuffle(100).toList());
  }

  @Test
  void aSplitOfBatchesFromAnInnerShuffleIsRefusedBeforeAnyBatch() throws IOException {
    Dataset<DataFile> files = files(2, 40);
    for (Dataset<Batch<String>> mixed :
        List.of(
            files.flatMap(file -> TextLines.read(file).shuffle(40)).batch(8),
            files.interleave(file -> TextLines.read(file).shuffle(40).batch(8), AUTOTUNE),
            files
                .flatMap(file -> Dataset.of(file).flatMap(same -> TextLines.read(same).shuffle(40)))
                .map(Pure.of(line -> line))
                .batch(8))) {
      assertThatThrownBy(mixed.split(0.5).train().skipErrors(99)::first)
          .hasMessageContaining("the parts would mix");
    }
    for (Dataset<?> stable :
        List.of(
            files.flatMap(file -> TextLines.read(file).shuffle(40)),
            files.flatMap(file -> TextLines.read(file).shuffleOnce(40, 1)).batch(8),
            files.shuffleAll().flatMap(file -> TextLines.read(file).batch(8)))) {
      assertThat(stable.split(0.5).train().count() + stable.split(0.5).validation().count())
          .isEqualTo(stable.count());
    }
  }

  private static Dataset<Long> seeded(long inner) {
    return Dataset.of(0).flatMap(_ -> Dataset.range(30).shuffle(30).withSeed(inner));
  }

  @Test
  void innerAndOuterSeedsBothCountAndResume() {
    assertThat(List.of(seeded(1).toList(), seeded(2).toList(), seeded(1).withSeed(5).toList()))
        .doesNotHaveDuplicates();
    try (var first = seeded(1).iterator();
        var second = seeded(1).iterator()) {
      second.restore(InputCheckpoint.fromBytes(first.checkpoint().toBytes()));
      assertThat(second).toIterable().containsExactlyElementsOf(seeded(1).toList());
    }
  }

  /// Notes the most calls that have been under way at once.
  private static final class Calls {
    private final AtomicInteger now = new AtomicInteger();
    final AtomicInteger most = new AtomicInteger();

    <T> T pass(T element) {
      most.accumulateAndGet(now.incrementAndGet(), Math::max);
      LockSupport.parkNanos(200_000);
      now.decrementAndGet();
      return element;
    }
  }

  @Test
  void copiesOfAStageShareItsLimitOnCalls() throws IOException {
    Dataset<String> lines = files(16, 20).interleave(TextLines::read, AUTOTUNE);
    for (int limit : new int[] {0, 1, 2}) {
      var calls = new Calls();
      Dataset<String> mapped = limit == 0 ? lines.map(calls::pass) : lines.map(calls::pass, limit);
      assertThat(
              new InputContext(0, 2)
                  .share(mapped.batch(16))
                  .reduce(0, (rows, share) -> rows + share.batch().size()))
          .isEqualTo(160);
      assertThat(Dataset.zip(mapped.prefetch(), mapped.map(line -> line).prefetch()).count())
          .isEqualTo(320);
      assertThat(calls.most.get()).isBetween(1, Math.max(1, limit));
    }
  }

  @Test
  void shardsShareTheLimitOnSkippedErrorsInEachEpochAndAcrossAResume() throws IOException {
    // Each of the 16 files has one bad line, and this worker has 8 of the files.
    Dataset<Long> failing =
        files(16, 20)
            .interleave(TextLines::read, AUTOTUNE)
            .map(line -> 1 / (Long.parseLong(line) % 20));
    var worker = new InputContext(0, 2);
    assertThat(worker.share(failing.skipErrors(8, _ -> {}).repeat(2).batch(16)).count())
        .isEqualTo(38);
    assertThatThrownBy(worker.share(failing.skipErrors(7, _ -> {}).batch(16))::count)
        .hasMessageContaining("more than the 7 errors");

    Dataset<Long> twoEach =
        Dataset.listFiles(folder + "/*.txt")
            .interleave(TextLines::read, AUTOTUNE)
            .map(line -> 1 / (Long.parseLong(line) % 10));
    InputCheckpoint saved;
    try (var lenient = worker.share(twoEach.skipErrors(16, _ -> {}).batch(16)).iterator()) {
      lenient.next();
      saved = lenient.checkpoint();
    }
    try (var resumed = worker.share(twoEach.skipErrors(16, _ -> {}).batch(16)).iterator()) {
      resumed.restore(saved);
      assertThat(resumed).toIterable().hasSize(17);
    }
  }

  @Test
  void anAuditPassesWhateverDeliversEachRecordOnce() throws IOException {
    Dataset<DataFile> files = files(3, 5);
    assertThat(
            Stream.<Dataset<?>>of(
                    Dataset.of("a").concatenate(Dataset.of("b")),
                    Dataset.sampleFrom(List.of(Dataset.range(5), Dataset.range(5, 10))),
                    Dataset.chooseFrom(
                        List.of(Dataset.range(2), Dataset.range(2)),
                        Dataset.range(2).repeat(),
                        OnEmpty.CONTINUE),
                    Dataset.range(3).interleave(_ -> Dataset.range(100).globalShuffle(), AUTOTUNE),
                    Dataset.range(2)
                        .flatMap(_ ->
                            Dataset.range(2)
                                .flatMap(_ -> Dataset.of("a").concatenate(Dataset.of("b")))),
                    Dataset.unbatch(Dataset.range(3).map(x -> List.of(x, x))),
                    files
                        .map(DataFile::path)
                        .flatMap(TextLines::read)
                        .flatMap(line -> Dataset.of(line, line)))
                .map(dataset -> dataset.audit().count()))
        .containsExactly(2L, 10L, 4L, 300L, 8L, 6L, 30L);
  }

  @Test
  void anAuditStillFindsWhatInnerDatasetsLoseOrRepeat() throws IOException {
    Dataset<Long> three = Dataset.range(3);
    assertThatThrownBy(three.concatenate(three).audit()::count)
        .hasMessageContainingAll("element 0", "twice");
    assertThatThrownBy(three.flatMap(_ -> three.repeat(2)).audit()::count)
        .hasMessageContaining("twice");
    assertThatThrownBy(
            three.flatMap(x -> Dataset.range(100).filter(y -> x < 2 || y != 80)).audit()::count)
        .hasMessageContainingAll("element 2", "first of 1 record(s)");
    assertThatThrownBy(
            three.flatMap(x -> Dataset.range(1 / x)).skipErrors(1, _ -> {}).audit()::count)
        .hasMessageContainingAll("element 0", "not delivered");
    assertThatThrownBy(
            Dataset.unbatch(three.map(x -> List.of(x, -1L))).filter(x -> x != 1).audit()::count)
        .hasMessageContainingAll("element 1", "not delivered");
    assertThatThrownBy(files(2, 5).flatMap(file -> TextLines.read(file).batch(2)).audit()::count)
        .hasMessageContaining("cannot follow the records through 'batch(2)'");
  }

  @Test
  void eachSideOfAConcatenationHasItsOwnParallelism() {
    var together = new CountDownLatch(8);
    Dataset<Boolean> wide =
        Dataset.range(8)
            .map(
                _ -> {
                  together.countDown();
                  try {
                    return together.await(30, TimeUnit.SECONDS);
                  } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                  }
                },
                8);
    assertThat(Dataset.range(2).map(_ -> true, 1).concatenate(wide).toList())
        .hasSize(10)
        .containsOnly(true);
  }

  @Test
  void thousandsOfConcatenationsCountExplainAndResume() {
    Dataset<Long> appended = Dataset.of(0L);
    Dataset<Long> prepended = Dataset.of(4999L);
    for (long i = 1; i < 5000; i++) {
      appended = appended.concatenate(Dataset.of(i));
      prepended = Dataset.of(4999 - i).concatenate(prepended);
    }
    for (Dataset<Long> all : List.of(appended, prepended)) {
      assertThat(all.cardinality().count()).hasValue(5000);
      assertThat(all.explain()).contains("concatenate");
      try (var first = all.prefetch().iterator();
          var second = all.iterator()) {
        assertThat(List.of(first.next(), first.next())).containsExactly(0L, 1L);
        second.restore(InputCheckpoint.fromBytes(first.checkpoint().toBytes()));
        assertThat(second)
            .toIterable()
            .containsExactlyElementsOf(LongStream.range(2, 5000).boxed().toList());
        assertThatThrownBy(() -> second.restore(Dataset.range(1).iterator().checkpoint()))
            .hasMessageContaining("another pipeline");
      }
    }
  }
}
