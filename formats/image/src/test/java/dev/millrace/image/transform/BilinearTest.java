package dev.millrace.image.transform;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BilinearTest {
  private static float[] resized(Canvas from, int height, int width, boolean simd) {
    var out = new float[height * width * from.channels];
    Bilinear.resize(from, new Canvas(out, height, width, from.channels), 1 / 255f, -0.5f, simd);
    return out;
  }

  @Test
  void theVectorApiIsUsedWhereItsModuleIsAdded() throws ClassNotFoundException {
    boolean wide = Simd.rows() != null;
    assertThat(Class.forName("jdk.incubator.vector.ByteVector").getModule().isNamed()).isTrue();
    assertThat(wide).isEqualTo(VectorRows.maker() != null);
  }

  @Test
  void simdAndScalarKernelsGiveIdenticalValues() {
    var random = new Random(3);
    for (int trial = 0; trial < 300; trial++) {
      int channels = List.of(1, 3, 4).get(trial % 3);
      int height = 2 + random.nextInt(30);
      int width = 2 + random.nextInt(90);
      var bytes = new byte[height * width * channels];
      random.nextBytes(bytes);
      var from = new Canvas(bytes, height, width, channels);
      from.crop(trial % 2, trial % 2, height - trial % 2, width - trial % 2);
      int newHeight = 1 + random.nextInt(30);
      int newWidth = 1 + random.nextInt(90);
      assertThat(resized(from, newHeight, newWidth, true))
          .isEqualTo(resized(from, newHeight, newWidth, false));
    }
  }
}
