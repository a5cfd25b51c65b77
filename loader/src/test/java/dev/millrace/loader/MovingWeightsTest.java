package dev.millrace.loader;

import static dev.millrace.loader.Passes.alone;
import static dev.millrace.loader.Passes.flat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Dataset;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Mixes of rows that are not packed, with `steps`, schedules and new weights.
class MovingWeightsTest extends FreshIndexes {
  private static final int FIRST = 3000;

  private Loader mix(boolean gzip) {
    return Passes.inWindows(
        Loader.mix(
            Map.of(
                Samples.csv(folder.resolve("a"), Samples.lines(0, FIRST, 8, false), 16, gzip),
                1.0,
                Samples.csv(folder.resolve("b"), Samples.lines(FIRST, 1000, 8, false), 9, gzip),
                1.0)),
        64);
  }

  private static void assertThatPassesAreWhole(List<List<Long>> batches) {
    for (boolean second : List.of(false, true)) {
      assertThat(
              flat(batches).stream()
                  .filter(id -> id >= FIRST == second)
                  .gather(Gatherers.windowFixed(second ? 1000 : FIRST))
                  .toList())
          .allMatch(pass -> Set.copyOf(pass).size() == pass.size());
    }
  }

  private static double shareOfSecond(List<List<Long>> batches) {
    return flat(batches).stream().mapToInt(id -> id >= FIRST ? 1 : 0).average().orElseThrow();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWeightMovesToNothingAndStepsRepeatTheOtherSource(boolean gzip) {
    Dataset<Batch<Row>> batches =
        mix(gzip).schedule(folder + "/b", Map.of(100L, 1.0, 200L, 0.0)).steps(150).batches(32);
    List<List<Long>> all =
        Stream.of(0, 1).flatMap(epoch -> alone(batches, epoch).stream()).toList();
    assertThat(all).hasSize(300).allMatch(batch -> batch.size() == 32);
    assertThat(shareOfSecond(all.subList(0, 100))).isEqualTo(0.5);
    assertThat(shareOfSecond(all.subList(100, 200))).isCloseTo(1 - Math.log(2), within(0.005));
    assertThat(shareOfSecond(all.subList(200, 300))).isZero();
    assertThatPassesAreWhole(all);
    assertThat(Passes.together(batches, 3, 1)).isEqualTo(all.subList(150, 300));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void newWeightsAtAResumeRepeatAndSkipNoRow(boolean gzip) {
    Loader loader = mix(gzip);
    var all = new ArrayList<>(alone(loader.batches(32), 0).subList(0, 40));
    Dataset<Batch<Row>> changed = loader.reweigh(0, 40, Map.of(folder + "/a", 4.0)).batches(32);
    all.addAll(Passes.resumed(changed, 2, Passes.stateAfter(loader.batches(32), 2, 3, 0, 40)));
    all.addAll(Passes.together(changed, 3, 1));
    assertThat(flat(all)).hasSize(8000);
    assertThat(shareOfSecond(all.subList(40, 140))).isCloseTo(0.2, within(0.001));
    assertThatPassesAreWhole(all);
  }

  @Test
  void aSourceWithNoRowsIsAnError() {
    Loader loader = mix(false).validationSplit(1e-9).split("validation").steps(3);
    assertThatThrownBy(loader.batches(4)::count)
        .hasMessageContaining("source 1 of the mix has no rows");
  }
}
