package dev.millrace.train.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.storage.DataFile;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Keeps the targets working, with seeded changes to their seeds and with what fuzzing has found.
class FuzzTest {
  static Set<String> targets() {
    return Fuzz.TARGETS.keySet();
  }

  @ParameterizedTest
  @MethodSource("targets")
  void everyInputGivesAResultOrTheDocumentedException(String target) {
    byte[] seed = Fuzz.TARGETS.get(target).seed().get();
    assertThat(Fuzz.run(target, seed)).as("the seed is sound").isTrue();
    var random = new Random(1);
    for (int trial = 0; trial < 200; trial++) {
      byte[] input =
          Arrays.copyOf(seed, seed.length - (trial % 4 == 0 ? random.nextInt(seed.length) : 0));
      input[random.nextInt(input.length)] = (byte) random.nextInt();
      Fuzz.run(target, input);
    }
    DataFile.of("src/test/resources/findings").walk().stream()
        .filter(file -> file.name().startsWith(target + "-"))
        .forEach(file -> Fuzz.run(target, file.read()));
  }
}
