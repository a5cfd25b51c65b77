package dev.millrace;

import static dev.millrace.Parallelism.AUTOTUNE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.error.DataException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Kotlin, Scala and Lombok throw any `Throwable` from any function.
class ThrowablesTest {
  @TempDir Path folder;

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <E extends Throwable> long sneak(Throwable thrown) throws E {
    throw (E) thrown;
  }

  private static final Dataset<Long> RANGE = Dataset.range(100);

  /// Each gives the numbers in order, and calls the function for each.
  private static final Map<String, Function<UnaryOperator<Long>, Dataset<Long>>> STAGES =
      Map.ofEntries(
          Map.entry("map", RANGE::map),
          Map.entry("parallel map", f -> RANGE.map(f, AUTOTUNE)),
          Map.entry("map into batches", f -> Dataset.unbatch(RANGE.map(f, 3).batch(10))),
          Map.entry(
              "map before a parallel batch",
              f -> Dataset.unbatch(RANGE.map(f).map(x -> x, 3).batch(10))),
          Map.entry("mapRandom", f -> RANGE.mapRandom((x, _) -> f.apply(x))),
          Map.entry("filter", f -> RANGE.filter(x -> f.apply(x) >= 0)),
          Map.entry("takeWhile", f -> RANGE.takeWhile(x -> f.apply(x) >= 0)),
          Map.entry("scan", f -> RANGE.scan(0L, (_, x) -> f.apply(x))),
          Map.entry("groupByWindow", f -> Dataset.unbatch(RANGE.groupByWindow(f::apply, 1))),
          Map.entry("splitBy", f -> RANGE.splitBy(f, 0).train()),
          Map.entry("flatMap", f -> RANGE.flatMap(x -> Dataset.of(f.apply(x)))),
          Map.entry("interleave", f -> RANGE.interleave(x -> Dataset.of(f.apply(x)), AUTOTUNE)),
          Map.entry(
              "map before an interleave",
              f -> RANGE.map(f).interleave(x -> Dataset.of(x), 1, 1, AUTOTUNE)),
          Map.entry(
              "generator",
              f -> Dataset.fromGenerator(() -> LongStream.range(0, 100).boxed().map(f))));

  static Set<String> stages() {
    return new TreeSet<>(STAGES.keySet());
  }

  @ParameterizedTest
  @MethodSource("stages")
  void anyThrowableReachesTheConsumerInItsPlace(String stage) {
    for (Throwable thrown :
        List.of(
            new IOException("disk"),
            new InterruptedException(),
            new Throwable("bare"),
            new AssertionError("error"))) {
      Dataset<Long> failing =
          STAGES
              .get(stage)
              .apply(x -> x == 50 ? ThrowablesTest.<RuntimeException>sneak(thrown) : x);
      for (Dataset<Long> dataset : List.of(failing, failing.prefetch())) {
        var received = new ArrayList<Long>();
        Throwable caught = catchThrowable(() -> dataset.forEach(received::add));
        assertThat(received).as(thrown.toString()).isEqualTo(RANGE.take(50).toList());
        if (thrown instanceof Error) {
          assertThat(caught).isSameAs(thrown);
        } else {
          assertThat(caught)
              .isInstanceOf(DataException.class)
              .hasMessageContaining("element 50")
              .cause()
              .isSameAs(thrown);
        }
      }
    }
  }

  @Test
  void aCheckedFailureLeavesNothingSavedOrCachedAndCanBeSkipped() {
    Dataset<Long> failing =
        RANGE
            .map(x -> x == 50 ? ThrowablesTest.<RuntimeException>sneak(new IOException("disk")) : x)
            .prefetch();
    assertThatThrownBy(() -> failing.save(folder + "/saved")).hasMessageContaining("disk");
    assertThatThrownBy(failing.cache(folder.toString(), "v1")::count).hasMessageContaining("disk");
    assertThat(folder).isEmptyDirectory();
    assertThat(failing.skipErrors(1, _ -> {}).count()).isEqualTo(99);
    assertThatThrownBy(
            failing
                    .skipErrors(
                        1, _ -> ThrowablesTest.<RuntimeException>sneak(new IOException("listener")))
                    .prefetch()
                ::count)
        .hasMessageContaining("listener");
  }

  @Test
  void aGeneratorRunsOnlyAsMuchOfAnInnerStreamAsIsNeeded() {
    var made = new AtomicLong();
    var closed = new AtomicBoolean();
    Dataset<Long> endless =
        Dataset.fromGenerator(() ->
            Stream.of(1)
                .flatMap(
                    _ -> Stream.generate(made::getAndIncrement).onClose(() -> closed.set(true))));
    assertThat(endless.take(3).toList()).containsExactly(0L, 1L, 2L);
    assertThat(made.get()).isLessThan(5000);
    assertThat(closed).isTrue();
  }
}
