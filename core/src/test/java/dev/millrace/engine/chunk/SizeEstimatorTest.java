package dev.millrace.engine.chunk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class SizeEstimatorTest {
  private record Photo(String name, List<byte[]> tiles) {}

  private static Row rowOf(int... shape) {
    return Row.of(Feature.floats("x"), FloatTensor.wrap(new float[25_000], shape));
  }

  @Test
  void everyContainerWeighsAboutWhatItHolds() {
    List<byte[]> tiles = Collections.nCopies(10, new byte[10_000]);
    for (Object element :
        List.of(
            tiles,
            tiles.toArray(),
            Map.of("a", new int[12_500], "b", new double[6_250]),
            new Photo("a", tiles),
            rowOf(25_000),
            Batch.of(tiles),
            Batch.ofSlices(rowOf(5_000, 5)))) {
      assertThat(SizeEstimator.bytes(element))
          .as("%s", element.getClass())
          .isBetween(100_000L, 102_000L);
    }
  }

  @Test
  void whatOtherClassesPointAtIsNotCounted() {
    assertThat(SizeEstimator.bytes(new AtomicReference<>(new byte[100_000]))).isLessThan(100);
    assertThat(SizeEstimator.bytes(List.of())).isLessThan(100);
  }
}
