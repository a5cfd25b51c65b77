package dev.millrace;

import static dev.millrace.Parallelism.AUTOTUNE;
import static dev.millrace.tensor.Feature.floats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// The rules of the engine that the contract suite cannot show.
class EngineRulesTest {
  private static void await(CountDownLatch latch) {
    try {
      assertThat(latch.await(60, TimeUnit.SECONDS)).isTrue();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  void shuffleOrdersAreGolden() {
    Dataset<Long> shuffled = Dataset.range(10).shuffle(4, 42);
    assertThat(
            List.of(shuffled.toList(), shuffled.toList(), Dataset.range(10).shuffleAll().toList())
                .toString())
        .isEqualTo(
            "[[1, 3, 0, 2, 7, 5, 6, 8, 4, 9], [0, 2, 5, 3, 6, 4, 8, 9, 1, 7], [6, 2, 5, 8, 4, 7, 0, 9, 3, 1]]");
  }

  @Test
  void eachEpochAndSeedHasItsOwnOrder() {
    Dataset<Long> base = Dataset.range(50);
    Dataset<Long> shuffled = base.shuffle(50, 1);
    List<Long> first = shuffled.toList();
    assertThat(base.shuffle(50, 1).toList())
        .isEqualTo(first)
        .containsExactlyInAnyOrderElementsOf(base.toList());
    assertThat(shuffled.take(50).toList())
        .as("a derived dataset goes on counting")
        .isNotEqualTo(first);
    assertThat(base.shuffle(50, 2).toList())
        .as("seed 2 is not epoch 1 of seed 1")
        .isNotEqualTo(first)
        .isNotEqualTo(Dataset.from(() -> shuffled.iterator(1)).toList());
    assertThat(base.shuffle(50, 1).withSeed(9).toList()).isNotEqualTo(first);
    assertThat(base.shuffleAll().batch(50).repeat(2).unique().count()).isEqualTo(2);
    assertThat(base.shuffleOnce(50, 1).batch(50).repeat(2).unique().count()).isEqualTo(1);
    assertThat(base.cache().mapRandom((_, random) -> random.nextLong()).repeat(3).unique().count())
        .isEqualTo(150);
    assertThat(
            Dataset.zip(base.shuffle(9, 3), base.map(x -> -x).shuffle(9, 3), Long::sum)
                .unique()
                .toList())
        .containsExactly(0L);
  }

  @Test
  void aWholeShuffleIsUniform() {
    Map<List<Long>, Long> counts =
        Dataset.range(4).shuffleAll().repeat(12_000).batch(4).stream()
            .collect(Collectors.groupingBy(List::copyOf, Collectors.counting()));
    assertThat(counts).hasSize(24);
    // The 99.9th percentile of chi-squared with 23 degrees of freedom.
    assertThat(counts.values().stream().mapToDouble(n -> (n - 500.0) * (n - 500) / 500).sum())
        .isLessThan(49.7);
  }

  @Test
  void splitsNeverMix() {
    Split<Long> split = Dataset.range(2000).shuffle(300).split(0.25);
    Set<Long> held = Set.copyOf(split.validation().toList());
    assertThat(held.size()).isBetween(440, 560);
    assertThat(split.train().repeat(3).toList())
        .hasSize(3 * (2000 - held.size()))
        .noneMatch(held::contains);
    assertThatThrownBy(() -> Dataset.range(9).shuffle(9).batch(2).split(0.5))
        .hasMessageContaining("split before it");
  }

  @Test
  void mixturesHaveTheSharesAskedFor() {
    assertThat(
            Dataset.sampleFrom(List.of(Dataset.of(0).repeat(), Dataset.of(1).repeat()), 1, 3)
                .take(8000)
                .reduce(0, Integer::sum))
        .isBetween(5850, 6150);
    List<Long> balanced =
        Dataset.range(40_000).rejectionResample(x -> x % 10 == 0 ? 1 : 0, 0.5, 0.5).toList();
    assertThat(balanced.stream().filter(x -> x % 10 == 0).count() / (double) balanced.size())
        .isBetween(0.47, 0.53);
  }

  @Test
  void aPlainLambdaRunsAloneEvenInsideAnInterleave() {
    var inside = new AtomicInteger();
    var most = new AtomicInteger();
    long count =
        Dataset.range(8)
            .interleave(
                _ ->
                    Dataset.range(200)
                        .map(x -> {
                          most.accumulateAndGet(inside.incrementAndGet(), Math::max);
                          LockSupport.parkNanos(1000);
                          inside.decrementAndGet();
                          return x;
                        }),
                AUTOTUNE)
            .count();
    assertThat(count).isEqualTo(1600);
    assertThat(most).hasValue(1);
  }

  @Test
  void theTunerWidensAStageThatBlocks() {
    var inside = new AtomicInteger();
    var most = new AtomicInteger();
    UnaryOperator<Long> waiting =
        x -> {
          most.accumulateAndGet(inside.incrementAndGet(), Math::max);
          LockSupport.parkNanos(20_000_000);
          inside.decrementAndGet();
          return x;
        };
    Dataset.range(12).map(waiting, 3).toList();
    assertThat(most.get()).isBetween(1, 3);
    Dataset.range(1000).map(waiting, AUTOTUNE).toList();
    assertThat(most.get()).isGreaterThan(4 * Runtime.getRuntime().availableProcessors());
  }

  @Test
  void aSlowSourceHoldsNothingBack() {
    var queue = new LinkedBlockingQueue<>(LongStream.range(0, 3000).boxed().toList());
    var closed = new CountDownLatch(1);
    Dataset<Long> live =
        Dataset.fromGenerator(() ->
            Stream.generate(
                    () -> {
                      try {
                        return queue.take();
                      } catch (InterruptedException e) {
                        throw new IllegalStateException(e);
                      }
                    })
                .onClose(closed::countDown));
    try (var pass =
        live.map(x -> x, AUTOTUNE).flatMap(Dataset::of).batch(1).prefetch().iterator()) {
      for (long i = 0; i < 3010; i++) {
        assertThat(pass.next()).containsExactly(i);
        if (i >= 2999) {
          queue.add(i + 1);
        }
      }
    }
    assertThat(closed.getCount()).isZero();
  }

  @Test
  void unorderedStagesLetOthersPassAStalledOne() {
    var passed = new CountDownLatch(1);
    UnaryOperator<Long> stalling =
        x -> {
          if (x == 0) {
            await(passed);
          }
          return x;
        };
    try (var mapped = Dataset.range(3).map(stalling, AUTOTUNE.unordered()).iterator();
        var mixed =
            Dataset.range(3)
                .interleave(x -> Dataset.of(stalling.apply(x)), AUTOTUNE.unordered())
                .iterator()) {
      assertThat(List.of(mapped.next(), mapped.next(), mixed.next(), mixed.next()))
          .containsExactlyInAnyOrder(1L, 2L, 1L, 2L);
      passed.countDown();
      assertThat(List.of(mapped.next(), mixed.next())).containsExactly(0L, 0L);
      assertThat(mapped.hasNext() || mixed.hasNext()).isFalse();
    }
  }

  @Test
  void anotherThreadCanCloseAnIteratorThatWaits() throws Exception {
    var blocked = new CountDownLatch(1);
    DatasetIterator<Long> pass =
        Dataset.range(1)
            .map(
                x -> {
                  blocked.countDown();
                  await(new CountDownLatch(1));
                  return x;
                },
                2)
            .iterator();
    var reading = new FutureTask<>(pass::hasNext);
    new Thread(reading).start();
    await(blocked);
    pass.close();
    assertThatThrownBy(reading::get).hasCauseInstanceOf(CancellationException.class);
  }

  @Test
  void anAbandonedRunEnds() throws InterruptedException {
    var closed = new CountDownLatch(1);
    assertThat(
            Dataset.fromGenerator(() -> Stream.generate(() -> 1).onClose(closed::countDown))
                .prefetch()
                .iterator()
                .next())
        .isEqualTo(1);
    for (int i = 0; i < 300 && !closed.await(100, TimeUnit.MILLISECONDS); i++) {
      System.gc();
    }
    assertThat(closed.getCount()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"closed", "exhausted", "failed", "restored"})
  void aPassThatHasEndedIsCollectedThoughItRefersToItsIterator(String how) {
    WeakReference<?> ended = endedPass(how);
    for (int i = 0; i < 20 && !ended.refersTo(null); i++) {
      System.gc();
    }
    assertThat(ended.get()).isNull();
  }

  private static WeakReference<?> endedPass(String how) {
    var holder = new AtomicReference<Object>();
    var pass =
        Dataset.range(3)
            .map(i -> how.equals("failed") ? Math.toIntExact(Long.MAX_VALUE) : holder.hashCode())
            .iterator();
    holder.set(pass);
    switch (how) {
      case "closed" -> pass.close();
      case "exhausted" -> pass.forEachRemaining(_ -> {});
      case "failed" -> assertThatThrownBy(pass::next).hasMessageContaining("overflow");
      default -> {
        pass.restore(pass.checkpoint());
        pass.close();
      }
    }
    return new WeakReference<>(pass);
  }

  @Test
  void buffersKeepToTheBudget() {
    Dataset<byte[]> large =
        Dataset.range(300).map(_ -> new byte[100_000]).withMemoryBudget(2_000_000);
    assertThatThrownBy(() -> large.shuffle(200).count())
        .hasMessageContaining("does not fit in memory")
        .hasMessageContaining("shuffle(200");
    assertThatThrownBy(() -> large.cache().count()).hasMessageContaining("Cache to a file");
    assertThat(large.map(x -> x, AUTOTUNE).prefetch(200).withMemoryBudget(1).count())
        .isEqualTo(300);
    assertThat(
            Dataset.range(300)
                .map(Pure.of(_ -> new byte[100_000]))
                .shuffle(200)
                .withMemoryBudget(2_000_000)
                .count())
        .as("a pure map moves behind the shuffle")
        .isEqualTo(300);
    assertThat(large.map(Pure.of(bytes -> bytes.length)).shuffle(200).count())
        .as("unless it shrinks")
        .isEqualTo(300);
  }

  @Test
  void aCacheKeepsOnlyAWholePass() {
    var calls = new AtomicInteger();
    Dataset<Integer> cached = Dataset.range(5000).map(_ -> calls.incrementAndGet()).cache();
    assertThat(cached.first()).isEqualTo(1);
    List<Integer> whole = cached.toList();
    assertThat(whole).hasSize(5000).doesNotContain(1).isEqualTo(cached.toList());
  }

  @Test
  void skippingIsCappedAndCountedAndSparesStorageFailures() {
    Dataset<Long> faulty = Dataset.range(10).map(x -> x / (x % 3));
    try (var pass = faulty.batch(3).skipErrors(4, _ -> {}).iterator()) {
      assertThat(List.of(pass.next(), pass.next()))
          .containsExactly(Batch.of(List.of(1L, 1L, 4L)), Batch.of(List.of(2L, 7L, 4L)));
      assertThat(pass.hasNext()).isFalse();
      assertThat(pass.skipped()).isEqualTo(4);
    }
    assertThatThrownBy(() -> faulty.skipErrors(3, _ -> {}).count())
        .hasMessageStartingWith("element 9")
        .hasMessageContaining("more than the 3 errors");
    assertThatThrownBy(
            () -> Dataset.of("absent").map(name -> DataFile.of(name).read()).skipErrors(9).count())
        .isInstanceOf(StorageException.class);
  }

  @Test
  void mistakesAreNamed() {
    Dataset<Long> some = Dataset.range(3);
    for (Runnable wrong :
        List.<Runnable>of(
            () -> some.batch(0),
            () -> some.shuffle(0),
            () -> some.take(-1),
            () -> some.shard(2, 2),
            () -> some.map(x -> x, 0),
            () -> some.split(2),
            () -> Dataset.sampleFrom(List.of(some), 1, 2))) {
      assertThatIllegalArgumentException().isThrownBy(wrong::run);
    }
    assertThatThrownBy(() -> some.map(_ -> null).toList()).hasMessageContaining("gave null");
    assertThatThrownBy(() -> some.repeat().toList()).hasMessageContaining("never end");
    assertThatThrownBy(() ->
            some.map(x -> Row.of(floats("v"), FloatTensor.wrap(new float[x < 2 ? 1 : 2])))
                .batch(3)
                .toList())
        .hasMessageStartingWith("element 2: 'v' is float32[2] here, but float32[1]");
  }
}
