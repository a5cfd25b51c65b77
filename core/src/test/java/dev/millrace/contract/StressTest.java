package dev.millrace.contract;

import static dev.millrace.Parallelism.AUTOTUNE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Dataset;
import dev.millrace.InputContext;
import dev.millrace.Pure;
import dev.millrace.ShardPolicy;
import dev.millrace.Share;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Iteration;
import dev.millrace.error.DataException;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Seeded random pipelines, settings, failures and closes. `-Dmillrace.stress=N` runs N of them.
class StressTest {
  private static final List<UnaryOperator<Dataset<Long>>> STAGES =
      List.of(
          d -> d.map(Pure.of(x -> x + 1)),
          d -> d.map(x -> x ^ 1, 3),
          d -> d.map(x -> -x),
          d -> d.mapRandom((x, random) -> x + random.nextInt(9), AUTOTUNE),
          d -> d.filter(x -> x % 5 != 0),
          d -> d.shuffle(17),
          Dataset::prefetch,
          d -> d.prefetch(3),
          d -> d.take(150).repeat(2),
          d ->
              d.take(40)
                  .interleave(
                      x -> Dataset.range(x, x + Math.floorMod(x, 9)).map(y -> y, AUTOTUNE),
                      3,
                      2,
                      AUTOTUNE),
          d -> d.take(20).flatMap(x -> Dataset.fromGenerator(() -> Stream.of(x, x)).prefetch()),
          d ->
              Dataset.unbatch(d.map(Cases::row, AUTOTUNE).batch(7))
                  .map(row -> row.get(Cases.X).get()),
          d -> Dataset.zip(d, Dataset.counter(0, 1).prefetch(), Long::sum),
          d -> Dataset.sampleFrom(List.of(d, Dataset.range(30).prefetch())),
          d ->
              Dataset.unbatch(
                  new InputContext(1, 2).share(d.batch(5), ShardPolicy.DATA).map(Share::batch)),
          d -> d.isIndexable() ? d.globalShuffle() : d.shard(2, 1),
          d -> d.isIndexable() ? d.blockShuffle(9, 3) : d.cache(),
          d -> d.skipErrors(9999, _ -> {}));

  @TempDir Path folder;

  private Dataset<Long> pipeline(long seed, boolean failing) {
    var random = new Random(seed);
    Dataset<Long> built =
        random.nextBoolean()
            ? Dataset.range(300)
            : TfRecords.read(folder.toString())
                .map(Examples.parser(Cases.X))
                .map(Pure.of(row -> row.get(Cases.X).get()));
    int failsAt = random.nextInt(6);
    for (int stage = 0; stage < 6; stage++) {
      built =
          STAGES
              .get(random.nextInt(STAGES.size()))
              .apply(failing && stage == failsAt ? built.map(x -> x / (x % 61), AUTOTUNE) : built);
    }
    return built;
  }

  @Test
  void nothingHangsOrIsLeftOpen() throws InterruptedException {
    TfRecords.shards(folder + "/a")
        .count(3)
        .write(Dataset.range(300).map(x -> Examples.toBytes(Cases.row(x))));
    var random = new Random(0);
    for (int trial = 0; trial < Integer.getInteger("millrace.stress", 150); trial++) {
      long seed = random.nextLong();
      Configuration settings = Configuration.ALL.get(trial % Configuration.ALL.size());
      List<Object> expected =
          Configuration.ALL.getLast().drain(pipeline(seed, false), Position.START);
      assertThat(settings.drain(pipeline(seed, false), Position.START))
          .as("seed %d", seed)
          .isEqualTo(expected);

      boolean failing = random.nextBoolean();
      Outcome reference = failing ? outcomeOf(pipeline(seed, true)) : new Outcome(expected, "");
      Iteration<Long> pass = settings.open(pipeline(seed, failing), Position.START);
      long delay = random.nextInt(2_000_000);
      Thread closer =
          Thread.startVirtualThread(() -> {
            LockSupport.parkNanos(delay);
            pass.close();
          });
      var seen = new ArrayList<Object>();
      try {
        while (pass.hasNext()) {
          seen.add(pass.next());
        }
        assertThat(new Outcome(seen, ""))
            .as("a pass that ends is whole, seed %d", seed)
            .isEqualTo(reference);
      } catch (CancellationException _) {
        assertThat(seen)
            .as("seed %d", seed)
            .isEqualTo(
                reference.elements.subList(0, Math.min(seen.size(), reference.elements.size())));
      } catch (DataException e) {
        assertThat(e).as("seed %d", seed).hasRootCauseInstanceOf(ArithmeticException.class);
        assertThat(new Outcome(seen, e.origin().toString()))
            .as("a failure comes in its place, seed %d", seed)
            .isEqualTo(reference);
      }
      closer.join();
      assertThat(pass.run().isClean()).as("nothing is left open, seed %d", seed).isTrue();
    }
  }

  /// The elements of a pass, and the origin of the failure that ended it, or nothing if none did.
  private record Outcome(List<Object> elements, String failure) {}

  /// Runs `dataset` in the plainest way: one thread, one element at a time, and no rewrites.
  private static Outcome outcomeOf(Dataset<Long> dataset) {
    var seen = new ArrayList<Object>();
    try (Iteration<Long> pass = Configuration.ALL.getFirst().open(dataset, Position.START)) {
      while (pass.hasNext()) {
        seen.add(pass.next());
      }
      return new Outcome(seen, "");
    } catch (DataException e) {
      return new Outcome(seen, e.origin().toString());
    }
  }
}
