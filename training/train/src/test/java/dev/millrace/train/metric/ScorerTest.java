package dev.millrace.train.metric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.tensor.FloatTensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScorerTest {
  private static Map<String, Double> results(
      Scorer scorer, FloatTensor outputs, FloatTensor labels) {
    var sums = new Sums();
    scorer.add(outputs, labels, sums);
    return scorer.results(sums);
  }

  private static void assertHas(Map<String, Double> results, Map<String, Double> expected) {
    expected.forEach(
        (name, value) -> assertThat(results.get(name)).as(name).isCloseTo(value, within(1e-6)));
  }

  @Test
  void twoClassesAreScoredForTheLast() {
    assertHas(
        results(
            new ClassScorer(2, true, false, true),
            FloatTensor.of(0.1f, 0.4f, 0.35f, 0.8f, 0.6f),
            FloatTensor.of(0, 0, 1, 1, 0)),
        Map.of(
            "accuracy",
            0.6,
            "precision",
            0.5,
            "recall",
            0.5,
            "auc",
            4 / 6.0,
            "pr_auc",
            0.75,
            "baseline_accuracy",
            0.6,
            "baseline_recall",
            0.0,
            "baseline_pr_auc",
            0.4));
  }

  @Test
  void moreClassesCountAlike() {
    FloatTensor logits =
        FloatTensor.of(3, 2, 1, 0, 3, 2, 1, 0, 0, 3, 2, 1, 3, 2, 1, 0).reshape(4, 4);
    assertHas(
        results(new ClassScorer(4, false, true, true), logits, FloatTensor.of(0, 0, 1, 3)),
        Map.of(
            "accuracy",
            0.75,
            "top_3_accuracy",
            0.75,
            "recall",
            2 / 3.0,
            "precision",
            5 / 9.0,
            "f1",
            0.6));
  }

  @Test
  void amountsAreScoredBesideTheirMean() {
    assertHas(
        results(new NumberScorer(1), FloatTensor.of(2.5f, 0, 2, 8), FloatTensor.of(3, -0.5f, 2, 7)),
        Map.of(
            "mae",
            0.5,
            "rmse",
            Math.sqrt(0.375),
            "r2",
            1 - 1.5 / 29.1875,
            "baseline_mae",
            2.125,
            "baseline_r2",
            0.0));
  }

  @Test
  void theAucOfOneClassIsNotDefined() {
    assertThat(
            results(
                new ClassScorer(2, true, false, true),
                FloatTensor.of(0.1f, 0.9f),
                FloatTensor.of(1, 1)))
        .doesNotContainKey("auc")
        .containsKey("accuracy");
  }

  @ParameterizedTest
  @CsvSource({"0, 1", "0, 0.01", "-20, 1", "8, 2"})
  void theSumsOfTwoWorkersGiveTheExactAucOfTimidAndOfCertainModels(double centre, double spread) {
    var random = new Random(1);
    var scorer = new ClassScorer(2, true, false, true);
    List<Sums> workers = List.of(new Sums(), new Sums());
    List<List<Float>> ofClass = List.of(new ArrayList<>(), new ArrayList<>());
    for (int i = 0; i < 600; i++) {
      int label = random.nextInt(2);
      var probability =
          (float) (1 / (1 + Math.exp(-centre - spread * (label + random.nextGaussian()))));
      ofClass.get(label).add(probability);
      scorer.add(FloatTensor.of(probability), FloatTensor.of(label), workers.get(i % 2));
    }
    double exact =
        ofClass.get(1).stream()
            .flatMapToDouble(high ->
                ofClass.get(0).stream().mapToDouble(low -> (Math.signum(high - low) + 1) / 2))
            .average()
            .orElseThrow();
    assertThat(scorer.results(Sums.total(workers.stream().map(Sums::toBytes).toList())).get("auc"))
        .isCloseTo(exact, within(5e-4));
  }
}
