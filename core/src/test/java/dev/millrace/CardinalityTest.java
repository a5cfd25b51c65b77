package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class CardinalityTest {
  private static final List<Dataset<Long>> KINDS =
      List.of(Dataset.range(3), Dataset.range(5).filter(x -> x > 0), Dataset.range(2).repeat());

  private static String of(Dataset<?> dataset) {
    Cardinality found = dataset.cardinality();
    return found.isInfinite()
        ? "endless"
        : found.count().isPresent() ? "" + found.count().getAsLong() : "?";
  }

  private static List<String> ofEachKind(UnaryOperator<Dataset<Long>> operator) {
    return KINDS.stream().map(operator).map(CardinalityTest::of).toList();
  }

  @Test
  void concatenateAdds() {
    assertThat(ofEachKind(kind -> Dataset.range(4).concatenate(kind)))
        .containsExactly("7", "?", "endless");
    assertThat(ofEachKind(kind -> KINDS.get(1).concatenate(kind)))
        .containsExactly("?", "?", "endless");
    assertThat(of(Dataset.range(Long.MAX_VALUE).concatenate(Dataset.range(9)))).isEqualTo("?");
  }

  @Test
  void repeatMultiplies() {
    assertThat(ofEachKind(kind -> kind.repeat(4))).containsExactly("12", "?", "endless");
    assertThat(of(Dataset.range(Long.MAX_VALUE).repeat(2))).isEqualTo("?");
  }

  @Test
  void takeBounds() {
    assertThat(ofEachKind(kind -> kind.take(4))).containsExactly("3", "?", "4");
    assertThat(ofEachKind(kind -> kind.take(0))).containsOnly("0");
  }

  @Test
  void zipTakesTheShorterSide() {
    BinaryOperator<Dataset<Long>> zip = (a, b) -> Dataset.zip(a, b, Long::sum);
    assertThat(ofEachKind(kind -> zip.apply(kind, Dataset.range(4))))
        .containsExactly("3", "?", "4");
    assertThat(ofEachKind(kind -> zip.apply(Dataset.range(2), kind)))
        .containsExactly("2", "?", "2");
    assertThat(ofEachKind(kind -> zip.apply(KINDS.get(2), kind)))
        .containsExactly("3", "?", "endless");
  }
}
