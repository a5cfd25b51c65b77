package dev.millrace.loader;

import static dev.millrace.loader.Corpora.alone;
import static dev.millrace.loader.Corpora.together;
import static dev.millrace.loader.Corpora.tokensIn;
import static dev.millrace.loader.Passes.inWindows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Dataset;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.text.Overlong;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/// Holds each way of batching tokens, on each kind of source, to the same promises.
class TokenOrdersTest extends FreshIndexes {
  private static final int DOCUMENTS = 3000;
  private static final int LENGTH = 128;

  enum Stored {
    LINES,
    ONE_GZIP_FILE,
    GZIP,
    CSV,
    MEGATRON
  }

  enum Form {
    END_TO_END,
    WHOLE,
    BUDGET
  }

  private Loader loader(Stored stored) throws IOException {
    List<String> lines = Corpora.lines(0, DOCUMENTS);
    Path own = folder.resolve("data");
    return stored == Stored.MEGATRON
        ? inWindows(Loader.of(Corpora.megatron(folder, DOCUMENTS)), 512)
        : tokenised(
            Loader.of(
                switch (stored) {
                  case LINES -> Corpora.json(own, lines, 3);
                  case CSV -> Samples.csv(own, lines, 3, false);
                  case GZIP -> Samples.json(own, lines, 19);
                  // Its labels show that it is sorted.
                  default ->
                      Samples.json(
                          own,
                          IntStream.range(0, DOCUMENTS)
                              .mapToObj(n -> lines.get(n).replace(",0,", "," + n / 300 + ","))
                              .toList(),
                          1);
                }));
  }

  private static Loader tokenised(Loader loader) {
    return inWindows(loader, 256).tokenize("text", "tokens", Corpora.TOKENIZER);
  }

  private static Dataset<Batch<Row>> batches(Loader loader, Form form, int size) {
    Loader packing = loader.pack("tokens", LENGTH, OptionalLong.of(Corpora.SEPARATOR), 0, Map.of());
    return switch (form) {
      case END_TO_END -> packing.batches(size);
      case WHOLE -> packing.wholeDocuments().batches(size);
      case BUDGET -> loader.tokenBatches("tokens", 8 * LENGTH);
    };
  }

  static Stream<Arguments> all() {
    return Stream.of(Stored.values())
        .flatMap(stored -> Stream.of(Form.values()).map(form -> Arguments.of(stored, form)));
  }

  @ParameterizedTest
  @MethodSource("all")
  void eachEpochHasEveryTokenOnceInFullRows(Stored stored, Form form) throws IOException {
    Dataset<Batch<Row>> batches = batches(loader(stored), form, 10);
    List<Corpora.Global> first = alone(batches, 0);
    List<Corpora.Global> second = alone(batches, 1);
    List<Long> expected = Corpora.tokensOf(0, DOCUMENTS);
    assertThat(tokensIn(first).stream().sorted().toList())
        .isEqualTo(expected)
        .isEqualTo(tokensIn(second).stream().sorted().toList());
    assertThat(second).hasSameSizeAs(first).doesNotContain(first.getFirst());
    List<List<Long>> rows = first.stream().flatMap(batch -> batch.rows().stream()).toList();
    long places = (long) expected.size() + (form == Form.BUDGET ? 0 : DOCUMENTS);
    assertThat(first.stream().mapToLong(Corpora.Global::tokens).sum())
        .isEqualTo(places - (form == Form.WHOLE ? DOCUMENTS : 0));
    switch (form) {
      case END_TO_END -> assertThat(rows).hasSize((int) Math.ceilDiv(places, LENGTH));
      case WHOLE -> {
        assertThat((double) places / rows.size() / LENGTH).isGreaterThan(0.97);
        assertThat(
                rows.stream()
                    .mapToLong(row ->
                        row.stream()
                            .filter(token -> token > Corpora.SEPARATOR)
                            .map(token -> token / 1000)
                            .distinct()
                            .count())
                    .sum())
            .isEqualTo(DOCUMENTS);
      }
      case BUDGET -> {
        assertThat(first)
            .allMatch(batch ->
                batch.rows().stream()
                    .allMatch(row -> row.size() * batch.rows().size() <= 8 * LENGTH));
        assertThat((double) places / first.size() / (8 * LENGTH)).isGreaterThan(0.9);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("all")
  void anyRanksGiveTheSameBatchesAndAnyStateRestoresThem(Stored stored, Form form)
      throws IOException {
    for (long steps : new long[] {0, 45}) {
      Loader loader = steps == 0 ? loader(stored) : loader(stored).steps(steps);
      forgetCounts();
      List<Corpora.Global> expected = alone(batches(loader, form, 8), 1);
      assertThat(together(batches(loader, form, 8), 3, 1, null)).isEqualTo(expected);
      byte[] state = Passes.stateAfter(batches(loader, form, 8), 2, 3, 1, 31);
      assertThat(together(batches(loader, form, 8), 2, 0, state))
          .isEqualTo(expected.subList(31, expected.size()));
    }
  }

  @ParameterizedTest
  @EnumSource
  void withNoShuffleTheDocumentsLieInTheirStoredOrder(Stored stored) throws IOException {
    assertThat(
            tokensIn(
                together(batches(loader(stored).shuffle(false), Form.END_TO_END, 10), 3, 1, null)))
        .isEqualTo(Corpora.tokensOf(0, DOCUMENTS));
  }

  @ParameterizedTest
  @EnumSource(names = {"LINES", "ONE_GZIP_FILE", "MEGATRON"})
  void aFewBatchesHaveDocumentsFromAllOverTheSource(Stored stored) throws IOException {
    List<Long> tokens =
        tokensIn(alone(batches(loader(stored), Form.END_TO_END, 16), 0).subList(0, 2));
    assertThat(tokens.stream().map(token -> (token / 1000 - 1) * 10 / DOCUMENTS).distinct())
        .hasSize(10);
  }

  @ParameterizedTest
  @EnumSource
  void stepsGoThroughAllTheDocumentsAboutEquallyOften(Stored stored) throws IOException {
    long inPass = ((long) Corpora.tokensOf(0, DOCUMENTS).size() + DOCUMENTS) / LENGTH / 8;
    Dataset<Batch<Row>> batches = batches(loader(stored).steps(2 * inPass), Form.END_TO_END, 8);
    Map<Long, Long> counts =
        Stream.of(0, 1)
            .flatMap(epoch -> tokensIn(alone(batches, epoch)).stream())
            .collect(Collectors.groupingBy(token -> token, Collectors.counting()));
    assertThat(counts).hasSameSizeAs(Corpora.tokensOf(0, DOCUMENTS));
    assertThat(counts.values().stream().distinct()).allMatch(count -> count >= 3 && count <= 5);
  }

  @ParameterizedTest
  @EnumSource(names = {"LINES", "GZIP"})
  void aSplitHoldsOutTheDocumentsThatItDoesUnpacked(Stored stored) throws IOException {
    Loader heldOut = loader(stored).validationSplit(0.2).split("validation");
    var expected = new ArrayList<Long>();
    heldOut
        .batches(100)
        .forEach(batch -> Corpora.rowsOf(batch, "tokens").forEach(expected::addAll));
    assertThat(tokensIn(alone(batches(heldOut, Form.END_TO_END, 8), 0)).stream().sorted().toList())
        .isEqualTo(expected.stream().sorted().toList());
  }

  private static long tokenisedBy(Runnable work) {
    long before = Corpora.TOKENISED.get();
    work.run();
    return Corpora.TOKENISED.get() - before;
  }

  @ParameterizedTest
  @EnumSource(names = {"LINES", "GZIP"})
  void aRankTokenisesItsShareAndALateResumeOnlyItsRows(Stored stored) throws IOException {
    Loader loader = loader(stored);
    assertThat(
            tokenisedBy(
                () -> Passes.share(batches(loader.steps(50), Form.END_TO_END, 8), 3, 8).count()))
        .isBetween(200L, DOCUMENTS / 7L);
    for (Form form : Form.values()) {
      long steps = batches(loader, form, 8).count();
      assertThat(tokenisedBy(() -> Passes.share(batches(loader, form, 8), 3, 8).count()))
          .isLessThan(DOCUMENTS / 7);
      byte[] state =
          Passes.stateAfter(batches(loader.steps(steps), form, 8), 0, 1, 5, (int) steps - 2);
      assertThat(tokenisedBy(() -> together(batches(loader.steps(steps), form, 8), 1, 0, state)))
          .isLessThan(DOCUMENTS / 10);
    }
  }

  private Loader mix(int first, int second) throws IOException {
    return tokenised(
        Loader.mix(
            Map.of(
                Corpora.json(folder.resolve("a"), Corpora.lines(0, first), 2),
                1.0,
                Samples.json(folder.resolve("b"), Corpora.lines(first, second), 9),
                1.0)));
  }

  private static double shareOfSecond(List<Corpora.Global> batches, int first) {
    return tokensIn(batches).stream()
        .mapToInt(token -> token / 1000 > first ? 1 : 0)
        .average()
        .orElseThrow();
  }

  @ParameterizedTest
  @EnumSource
  void aScheduleHoldsOverAnyHundredSteps(Form form) throws IOException {
    Loader loader =
        mix(DOCUMENTS, 300).schedule(folder + "/b", Map.of(50L, 0.1, 250L, 2.0)).steps(200);
    Dataset<Batch<Row>> batches = batches(loader, form, 4);
    List<Corpora.Global> all =
        Stream.of(0, 1).flatMap(epoch -> alone(batches, epoch).stream()).toList();
    for (int from = 0; from <= 300; from += 20) {
      double wanted =
          IntStream.range(from, from + 100)
              .mapToDouble(step -> Math.clamp(0.1 + 1.9 * (step - 50) / 200, 0.1, 2))
              .map(weight -> weight / (1 + weight))
              .average()
              .orElseThrow();
      assertThat(shareOfSecond(all.subList(from, from + 100), DOCUMENTS))
          .as("from step %d", from)
          .isCloseTo(wanted, within(0.02));
    }
    assertThat(together(batches, 3, 1, null)).isEqualTo(all.subList(200, 400));
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 70})
  void newWeightsAtAResumeRepeatAndSkipNothing(long steps) throws IOException {
    Loader loader = steps == 0 ? mix(DOCUMENTS, DOCUMENTS) : mix(DOCUMENTS, DOCUMENTS).steps(steps);
    List<Corpora.Global> unbroken = alone(batches(loader, Form.END_TO_END, 8), 0);
    byte[] state = Passes.stateAfter(batches(loader, Form.END_TO_END, 8), 1, 3, 0, 30);
    List<Corpora.Global> later =
        together(
                batches(loader.reweigh(0, 30, Map.of(folder + "/b", 3.0)), Form.END_TO_END, 8),
                2,
                0,
                state)
            .subList(0, 40);
    assertThat(shareOfSecond(later, DOCUMENTS)).isCloseTo(0.75, within(0.02));
    List<Long> seen = tokensIn(Stream.concat(unbroken.stream().limit(30), later.stream()).toList());
    assertThat(Set.copyOf(seen)).hasSameSizeAs(seen);
    assertThat(Set.copyOf(seen).containsAll(tokensIn(unbroken.subList(30, 40)))).isTrue();
  }

  @Test
  void aBadDocumentIsNamedByItsLineOrIsSkipped() throws IOException {
    Loader loader = loader(Stored.LINES);
    Path file = folder.resolve("data/1.jsonl");
    var lines = new ArrayList<>(Files.readAllLines(file));
    lines.add(900, "{\"text\": oops}");
    Files.write(file, lines);
    for (Loader each : List.of(loader, loader.steps(500))) {
      forgetCounts();
      assertThatThrownBy(batches(each, Form.END_TO_END, 8)::count)
          .hasMessageContaining("1.jsonl, line 901: the line is not valid JSON");
    }
    assertThat(tokensIn(together(batches(loader.skipErrors(1), Form.WHOLE, 8), 2, 0, null)))
        .hasSameSizeAs(Corpora.tokensOf(0, DOCUMENTS));
  }

  @Test
  void aLongDocumentIsAnErrorUnlessItIsCutOrSkipped() throws IOException {
    Loader loader =
        loader(Stored.LINES).pack("tokens", 49, OptionalLong.empty(), 0, Map.of()).wholeDocuments();
    assertThatThrownBy(loader.batches(8)::count)
        .hasMessageContainingAll(".jsonl, line ", "has 50 tokens, and a row holds 49");
    List<Long> all = Corpora.tokensOf(0, DOCUMENTS);
    assertThat(
            tokensIn(alone(loader.overlong(Overlong.CUT).batches(8), 0)).stream().sorted().toList())
        .isEqualTo(all.stream().filter(token -> token % 1000 < 49).toList());
    assertThat(
            tokensIn(alone(loader.overlong(Overlong.SKIP).batches(8), 0)).stream()
                .sorted()
                .toList())
        .isEqualTo(all.stream().filter(token -> Corpora.lengthOf(token / 1000 - 1) < 50).toList());
  }

  /// Checkpoints hold only a step, so these orders must not change.
  @Test
  void theOrdersStayAsTheyAre() throws IOException {
    var hashes = new ArrayList<Integer>();
    for (Loader loader : List.of(loader(Stored.MEGATRON), mix(DOCUMENTS, DOCUMENTS))) {
      for (Form form : Form.values()) {
        hashes.add(
            Stream.of(loader, loader.steps(9))
                .map(each -> tokensIn(alone(batches(each, form, 8), 1)))
                .toList()
                .hashCode());
      }
    }
    assertThat(hashes)
        .containsExactly(239018684, 860999363, -1090680518, 2140570098, -2020294728, -1557823790);
  }
}
