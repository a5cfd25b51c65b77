package dev.millrace.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.Test;

class ShortNumbersTest {
  @Test
  void everyCellIsReadAsTheJdkReadsItOrLeftAlone() {
    var random = new Random(3);
    int read = 0;
    for (int i = 0; i < 200_000; i++) {
      String alphabet = i % 4 == 0 ? "0123456789.-e é:/" : "01234567890123456789.";
      String cell =
          (random.nextBoolean() ? "-" : "")
              + random
                  .ints(random.nextInt(i % 2 == 0 ? 10 : 17), 0, alphabet.length())
                  .mapToObj(at -> alphabet.substring(at, at + 1))
                  .collect(joining());
      String before = "7,".repeat(random.nextInt(6));
      byte[] row = (before + cell + ",1.5".repeat(random.nextInt(3))).getBytes(UTF_8);
      boolean inferred = random.nextBoolean();
      boolean bare =
          cell.matches("-?\\d+(\\.\\d+)?")
              && cell.replaceAll("\\D", "").length() <= 15
              && !(inferred && cell.matches("-?0\\d.*"));
      var floats = new float[1];
      var doubles = new double[1];
      var longs = new long[1];
      ToIntFunction<Object> store =
          array -> ShortNumbers.store(row, before.length(), (byte) ',', '.', array, 0, inferred);
      int end = bare ? before.length() + cell.length() : -1;
      assertThat(store.applyAsInt(doubles)).as(cell).isEqualTo(end);
      assertThat(store.applyAsInt(longs)).as(cell).isEqualTo(cell.contains(".") ? -1 : end);
      if (store.applyAsInt(floats) >= 0) {
        read++;
        assertThat(List.<Object>of(bare, floats[0], doubles[0]))
            .as(cell)
            .containsExactly(true, Float.parseFloat(cell), Double.parseDouble(cell));
        assertThat(cell.contains(".") || longs[0] == Long.parseLong(cell)).as(cell).isTrue();
      }
    }
    assertThat(read).isGreaterThan(80_000);
  }
}
