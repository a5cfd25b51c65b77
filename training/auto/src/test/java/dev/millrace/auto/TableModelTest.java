package dev.millrace.auto;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.Dataset;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Row;
import dev.millrace.testing.CapturedLog;
import dev.millrace.train.Fit;
import dev.millrace.train.Metric;
import dev.millrace.train.Predictor;
import dev.millrace.train.Score;
import dev.millrace.train.Strategy;
import dev.millrace.train.Trainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// The default model's encodings are written twice, in Java and as ops, and must agree.
class TableModelTest {
  @TempDir Path folder;

  private static final List<String> DATES =
      List.of(
          "2024-02-29",
          "1999/12/31 23:59:59.5+01:00",
          "3 March 2001",
          "Sept 21st, 1965 12:15 AM",
          "2020-01-05T07:00Z",
          "28.02.2023 1:05 pm",
          "NA");
  private static final List<String> WORDS =
      List.of("Good", "BAD!", "naïve", "ΟΔΟΣ", "東京タワー", "don’t", "x_1", "😀", "İz");

  private String write(String name, int rows, int seed) throws IOException {
    var random = new Random(seed);
    var json = new ObjectMapper();
    var lines = new ArrayList<String>();
    for (int i = 0; i < rows; i++) {
      var row = new LinkedHashMap<String, Object>();
      row.put("label", random.nextInt(3));
      row.put("kind", "k" + random.nextInt(5 + seed));
      row.put("user_id", (1L << 40) + random.nextInt(50 + seed));
      row.put("count", random.nextInt(12 + seed) - 3);
      row.put("price", Math.exp(3 * random.nextGaussian()));
      row.put("day", DATES.get(random.nextInt(DATES.size())));
      row.put(
          "note",
          random
              .ints(random.nextInt(12), 0, WORDS.size())
              .mapToObj(WORDS::get)
              .collect(Collectors.joining(" ")));
      row.put(
          "tags", random.ints(random.nextInt(4), 0, 9 + seed).mapToObj(tag -> "t" + tag).toList());
      row.put("items", random.ints(random.nextInt(4), 0, 9 + seed).toArray());
      row.put("readings", random.doubles(random.nextInt(4)).toArray());
      row.keySet().removeIf(key -> !key.equals("label") && random.nextInt(10) == 0);
      lines.add(json.writeValueAsString(row));
    }
    return Files.write(folder.resolve(name), lines).toString();
  }

  @Test
  void anExportGivesWhatTheTrainerGivesOnEveryKindOfColumn() throws IOException {
    Problem problem = Problem.infer(write("a.jsonl", 900, 0), "label");
    assertThat(problem.toString())
        .contains(
            "kind: categories",
            "user_id: codes",
            "long tail tamed",
            "an effect for each range",
            "an effect for each value",
            "day: a date, day first",
            "note: free text",
            "tags: a list of categories",
            "items: a list of categories",
            "readings: the list's mean");
    try (Trainer trainer = Strategy.oneDevice().trainer(problem.model())) {
      trainer.fit(problem.rows().batch(32), problem.label(), Fit.epochs(3));
      trainer.export(folder + "/model");
      try (Predictor predictor = Predictor.load(folder + "/model")) {
        assertThat(predictor.classes()).containsExactly("0", "1", "2");
        Dataset<Row> rows = problem.validationRows(write("b.jsonl", 200, 3));
        for (Batch<Row> batch : rows.batch(150).concatenate(rows.take(30).batch(1))) {
          assertThat(predictor.predict(batch).toArray())
              .containsExactly(trainer.predict(batch).toArray(), within(1e-5f));
        }
        Score own = trainer.evaluate(rows.batch(64), problem.label());
        assertThat(
                predictor.evaluate(rows.batch(50), problem.label()).get(Metric.AUC).orElseThrow())
            .isCloseTo(own.get(Metric.AUC).orElseThrow(), within(1e-3));
        Batch<Row> undated =
            Batch.of(List.of(rows.first().with("day", BytesTensor.scalar("soon"))));
        assertThatThrownBy(() -> trainer.predict(undated))
            .hasMessageContainingAll("'day'", "not a date", "soon");
        assertThatThrownBy(() -> predictor.predict(undated))
            .hasMessageContainingAll("not a date", "soon");
      }
    }
  }

  @Test
  void aColumnOfManyValuesIsHashedAndLearnt() throws IOException {
    Path file =
        Files.write(
            folder.resolve("a.csv"),
            Stream.concat(
                    Stream.of("user,item_id,label"),
                    IntStream.range(0, 48_000)
                        .map(i -> i % 12_000)
                        .mapToObj(i -> "u" + i + "," + 7 * i + "," + Integer.bitCount(i) % 2))
                .toList());
    Problem problem = Problem.infer(file.toString(), "label");
    assertThat(problem.toString().lines().limit(2)).allMatch(line -> line.contains("hashed"));
    try (Trainer trainer = Strategy.oneDevice().trainer(problem.model())) {
      trainer.fit(problem.rows().batch(1000), problem.label(), Fit.epochs(2));
      trainer.export(folder + "/model");
      try (Predictor predictor = Predictor.load(folder + "/model")) {
        assertThat(
                predictor
                    .evaluate(problem.rows().take(3000).batch(1000), problem.label())
                    .accuracy()
                    .orElseThrow())
            .isGreaterThan(0.95);
      }
    }
  }

  @Test
  void datesThatMayBeReadTwoWaysDrawAWarning() throws IOException {
    Path file =
        Files.write(
            folder.resolve("a.csv"),
            Stream.concat(
                    Stream.of("day,label"),
                    IntStream.range(0, 40).mapToObj(i -> "0" + (1 + i % 3) + "/02/2024," + i % 2))
                .toList());
    try (var log = new CapturedLog()) {
      assertThat(Problem.infer(file.toString(), "label").toString()).contains("day: categories");
      assertThat(log.text()).contains("'day'", "whether the day or the month comes first");
    }
  }
}
