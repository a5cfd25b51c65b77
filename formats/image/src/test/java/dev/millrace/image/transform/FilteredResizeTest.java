package dev.millrace.image.transform;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FilteredResizeTest {
  private static final List<Filter> FILTERS = List.of(Filter.values());

  private static Canvas noise(Random random, int channels) {
    int height = 2 + random.nextInt(60);
    int width = 2 + random.nextInt(150);
    var bytes = new byte[height * width * channels];
    random.nextBytes(bytes);
    var canvas = new Canvas(bytes, height, width, channels);
    canvas.crop(1, 1, height - 1, width - 1);
    return canvas;
  }

  private static byte[] resized(Canvas from, int height, int width, FilteredResize resize) {
    var out = new byte[height * width * from.channels];
    resize.resize(from, new Canvas(out, height, width, from.channels));
    return out;
  }

  @Test
  void simdAndScalarKernelsGiveIdenticalValues() {
    var random = new Random(1);
    for (int trial = 0; trial < 90; trial++) {
      Canvas from = noise(random, trial % 5 == 0 ? 1 : 3);
      Filter filter = FILTERS.get(trial % FILTERS.size());
      int height = 1 + random.nextInt(20);
      int width = 1 + random.nextInt(60);
      byte[] plain =
          resized(from, height, width, new FilteredResize(filter, false, ByteKernels.PLAIN));
      assertThat(
              resized(from, height, width, new FilteredResize(filter, false, VectorKernels.make())))
          .isEqualTo(plain);

      var planes = new byte[2][plain.length];
      ByteKernels.PLAIN.separate(plain, 0, planes[0], 0, plain.length / 3, plain.length / 3);
      VectorKernels.make().separate(plain, 0, planes[1], 0, plain.length / 3, plain.length / 3);
      assertThat(planes[1]).isEqualTo(planes[0]);
    }
  }

  @Test
  void aFusedFlipIsTheFlipOfTheResizedImage() {
    var random = new Random(2);
    for (int trial = 0; trial < 30; trial++) {
      Canvas from = noise(random, trial % 2 == 0 ? 4 : 3);
      Filter filter = FILTERS.get(trial % FILTERS.size());
      var apart =
          new Canvas(
              resized(from, 9, 13, new FilteredResize(filter, false, ByteKernels.PLAIN)),
              9,
              13,
              from.channels);
      new Geometry.RandomFlip(false).apply(apart, () -> -1);
      assertThat(resized(from, 9, 13, new FilteredResize(filter, true, ByteKernels.PLAIN)))
          .isEqualTo(apart.data);
    }
  }

  @Test
  void aToneThatWaitsInATableGivesTheValuesOfFloats() {
    List<Operation> steps =
        List.of(
            new Tone.Rescale(1 / 255f, 0.25f),
            new Tone.Normalize(List.of(0.4, 0.5, 0.6), List.of(0.2, 0.3, 0.7)),
            new Geometry.RandomFlip(true),
            new Geometry.PadTo(70, 160),
            new Tone.Rescale(3, 0),
            new Geometry.ChannelsFirst());
    for (List<Operation> some :
        List.of(steps, steps.subList(0, 3), List.of(steps.get(1), steps.getLast()))) {
      Canvas bytes = noise(new Random(3), 3);
      Canvas floats = noise(new Random(3), 3);
      var _ = floats.floats();
      some.forEach(step -> List.of(bytes, floats).forEach(canvas -> step.apply(canvas, () -> -1)));
      assertThat(bytes.toTensor()).isEqualTo(floats.toTensor());
    }
  }
}
