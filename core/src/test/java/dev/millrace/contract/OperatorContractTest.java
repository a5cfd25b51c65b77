package dev.millrace.contract;

import static dev.millrace.Parallelism.AUTOTUNE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.Pure;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Iteration;
import dev.millrace.error.DataException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Holds every operator to the same rules, in every configuration.
class OperatorContractTest {
  private static final int LENGTH = 23;

  static List<Cases.Case> cases() {
    return Cases.all();
  }

  private static List<?> expected(Cases.Case operator, int length) {
    return operator.naive() != null
        ? operator.naive().apply(Cases.longs(0, length))
        : Configuration.ALL
            .getFirst()
            .drain(operator.build().apply(Dataset.range(length)), Position.START);
  }

  @ParameterizedTest
  @MethodSource("cases")
  void givesWhatTheNaiveVersionGives(Cases.Case operator) {
    for (int length : new int[] {0, 1, 4, LENGTH, 200}) {
      List<?> expected = expected(operator, length);
      for (Configuration configuration : Configuration.ALL) {
        Dataset<?> dataset = operator.build().apply(Dataset.range(length));
        assertThat(configuration.drain(dataset, Position.START))
            .as("%d elements, %s", length, configuration)
            .isEqualTo(expected);
        dataset
            .cardinality()
            .count()
            .ifPresent(count -> assertThat(count).as("cardinality").isEqualTo(expected.size()));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("cases")
  void restoresAtEveryPosition(Cases.Case operator) {
    Configuration.assertRestores(
        () -> operator.build().apply(Dataset.range(LENGTH)), expected(operator, LENGTH));
  }

  /// A stage's description, its position and its order are all part of the stored format.
  @ParameterizedTest
  @MethodSource("cases")
  void restoresItsCheckpointOfVersionOne(Cases.Case operator) throws IOException {
    String stored =
        Files.readAllLines(Path.of("src/test/resources/version-1-operators.txt")).stream()
            .filter(line -> line.startsWith(operator.name() + "\t"))
            .findFirst()
            .orElse(null);
    try (DatasetIterator<?> pass = operator.build().apply(Dataset.range(LENGTH)).iterator()) {
      if (stored != null) {
        pass.restore(
            InputCheckpoint.fromBytes(Base64.getDecoder().decode(stored.split("\t", -1)[2])));
      } else if (pass.hasNext()) {
        pass.next();
      }
      String checkpoint = Base64.getEncoder().encodeToString(pass.checkpoint().toBytes());
      var rest = new ArrayList<Object>();
      pass.forEachRemaining(rest::add);
      String start = operator.name() + "\t" + rest.toString().hashCode() + "\t";
      assertThat(stored)
          .as("a new operator needs this line:%n%s%s%n", start, checkpoint)
          .startsWith(start);
    }
  }

  @ParameterizedTest
  @MethodSource("cases")
  void closesCleanlyAtEveryPosition(Cases.Case operator) {
    int size = expected(operator, LENGTH).size();
    for (Configuration configuration : Configuration.ALL) {
      for (int taken = 0; taken < size; taken++) {
        Iteration<?> pass =
            configuration.open(
                operator.build().apply(Dataset.range(LENGTH).prefetch(2)), Position.START);
        for (int i = 0; i < taken; i++) {
          pass.next();
        }
        pass.close();
        pass.close();
        assertThat(pass.run().isClean()).as("after %d in %s", taken, configuration).isTrue();
        assertThatThrownBy(pass::hasNext).isInstanceOf(CancellationException.class);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("cases")
  void failsInPlaceAtEveryPosition(Cases.Case operator) {
    List<?> sound = expected(operator, LENGTH);
    var cause = new IllegalStateException("broken");
    for (long at = 0; at < LENGTH; at++) {
      long bad = at;
      var counts = new HashSet<Integer>();
      for (Configuration configuration : Configuration.ALL) {
        Dataset<Long> input =
            Dataset.range(LENGTH)
                .map(x -> {
                  if (x == bad) {
                    throw cause;
                  }
                  return x;
                });
        Iteration<?> pass = configuration.open(operator.build().apply(input), Position.START);
        var seen = new ArrayList<Object>();
        try {
          while (pass.hasNext()) {
            seen.add(pass.next());
          }
          assertThat(seen).as("a run that never reaches the failure is whole").isEqualTo(sound);
        } catch (DataException e) {
          assertThat(e.getCause()).isSameAs(cause);
          assertThat(e)
              .hasMessageStartingWith("element " + bad + ": ")
              .hasMessageContaining("map at OperatorContractTest.java:");
          assertThat(seen).isEqualTo(sound.subList(0, seen.size()));
        }
        counts.add(seen.size());
        assertThat(pass.run().isClean()).as("failing at %d in %s", bad, configuration).isTrue();
      }
      assertThat(counts).as("elements before the failure at %d", bad).hasSize(1);
    }
  }

  @ParameterizedTest
  @MethodSource("cases")
  void skipsErrorsAlikeEverywhereAndRestores(Cases.Case operator) {
    var reported = ConcurrentHashMap.<String>newKeySet();
    Supplier<Dataset<?>> dataset =
        () ->
            operator
                .build()
                .apply(Dataset.range(12).map(x -> x * (x - 1) / (x - 1), AUTOTUNE))
                .skipErrors(99, failure -> reported.add(failure.origin().orElseThrow().toString()));
    Configuration.assertRestores(
        dataset, Configuration.ALL.getFirst().drain(dataset.get(), Position.START));
    assertThat(reported).containsExactly("element 1");
  }

  @Test
  void seededRandomPipelinesRestoreAtEveryPosition() {
    List<UnaryOperator<Dataset<Long>>> stages =
        List.of(
            d -> d.map(Pure.of(x -> x + 1)),
            d -> d.shuffle(3),
            d -> d.filter(x -> x % 4 != 0),
            d -> d.prefetch(),
            d -> d.shard(2, 1),
            d -> d.take(7).repeat(2),
            d -> d.take(6).interleave(x -> Dataset.range(x, x + x % 4), 2, 2, AUTOTUNE),
            d -> Dataset.unbatch(d.batch(3)),
            d -> d.mapRandom((x, random) -> x + random.nextInt(9), AUTOTUNE),
            d -> d.cache(),
            d ->
                d.isIndexable() ? d.globalShuffle() : d.enumerate().map(x -> x.index() + x.value()),
            d -> d.isIndexable() ? d.blockShuffle(2, 2) : d.scan(0L, Long::sum));
    var random = new Random(1);
    for (int pipeline = 0; pipeline < 25; pipeline++) {
      int[] choice = random.ints(5, 0, stages.size()).toArray();
      Supplier<Dataset<?>> dataset =
          () -> {
            Dataset<Long> built = Dataset.range(20);
            for (int stage : choice) {
              built = stages.get(stage).apply(built);
            }
            return built;
          };
      Configuration.assertRestores(
          dataset, Configuration.ALL.getFirst().drain(dataset.get(), Position.START));
    }
  }
}
