package dev.millrace.auto;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.train.Score;
import dev.millrace.train.Strategy;
import dev.millrace.train.Trainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProblemTest {
  @TempDir Path folder;

  private String table(String name, int rows) throws IOException {
    var random = new Random(rows);
    return Files.writeString(
            folder.resolve(name),
            IntStream.range(0, rows)
                .mapToObj(_ -> random.nextInt(10))
                .map(size ->
                    (size > 4 ? "red," : "blue,") + size + "," + (size > 4 ? "big" : "small"))
                .collect(joining("\n", "colour,size,kind\n", "\n")))
        .toString();
  }

  @Test
  void aTableTrainsWithNothingButItsLabel() throws IOException {
    Problem problem = Problem.infer(table("a.csv", 400), "kind");
    assertThat(List.of(problem.examples(), problem.classes(), problem.features()))
        .containsExactly(400L, List.of("big", "small"), List.of("colour", "size"));
    assertThat(problem.toString()).contains("colour: categories", "size: standardised");
    try (Trainer trainer = Strategy.oneDevice().trainer(problem.model())) {
      assertThat(problem.fit(trainer).getLast().validation().orElseThrow().examples())
          .isBetween(50L, 110L);
      Score score =
          trainer.evaluate(problem.validationRows(table("b.csv", 50)).batch(16), problem.label());
      assertThat(List.of(score.examples(), score.accuracy().orElseThrow()))
          .containsExactly(50L, 1.0);
    }
  }

  @Test
  void theUserMaySettleTheTaskAndLeaveFeaturesOut() throws IOException {
    String path = table("a.csv", 100);
    assertThat(Problem.classification(path, "size").classes()).hasSize(10);
    Problem amounts = Problem.regression(path, "size", "kind");
    assertThat(amounts.classes()).isEmpty();
    assertThat(amounts.features()).containsExactly("colour");
    assertThatThrownBy(() -> amounts.validationRows(path))
        .hasMessageContaining("also training files");
    assertThatThrownBy(() -> Problem.infer(path, "kinds"))
        .hasMessageContaining("did you mean 'kind'");
  }
}
