package dev.millrace.image.transform;

import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShuffle;

/// [ByteKernels] with the Vector API, eight floats at a time. No loop calls a method of ours, since
/// a vector that is passed to a method is boxed.
final class VectorKernels extends ByteKernels {
  private static final int LANES = 8;
  private static final int PIXELS = 16;

  /// Moves the colours of a vector's second pixel to its first lanes.
  private static final VectorShuffle<Float> SECOND_PIXEL =
      VectorShuffle.fromOp(FloatVector.SPECIES_256, lane -> (lane + 3) % LANES);

  /// For each colour, where its value of each of 16 pixels is, within one of their three vectors.
  private static final byte[] PLACES = new byte[3 * PIXELS];

  /// For each colour and each of those vectors, which of the pixels it holds that colour of.
  private static final byte[] HELD = new byte[3 * 3 * PIXELS];

  static {
    for (int value = 0; value < 3 * PIXELS; value++) {
      PLACES[value % 3 * PIXELS + value / 3] = (byte) (value % PIXELS);
      HELD[(value % 3 * 3 + value / PIXELS) * PIXELS + value / 3] = -1;
    }
  }

  private VectorKernels() {}

  static ByteKernels make() {
    return new VectorKernels();
  }

  @Override
  void addRows(
      byte[] bytes,
      int upper,
      float upperWeight,
      int lower,
      float lowerWeight,
      float[] sum,
      int first,
      int end) {
    int i = first;
    for (; i <= end - LANES; i += LANES) {
      var above =
          (FloatVector)
              ByteVector.fromArray(ByteVector.SPECIES_64, bytes, upper + i)
                  .convertShape(VectorOperators.ZERO_EXTEND_B2I, IntVector.SPECIES_256, 0)
                  .convert(VectorOperators.I2F, 0);
      var below =
          (FloatVector)
              ByteVector.fromArray(ByteVector.SPECIES_64, bytes, lower + i)
                  .convertShape(VectorOperators.ZERO_EXTEND_B2I, IntVector.SPECIES_256, 0)
                  .convert(VectorOperators.I2F, 0);
      FloatVector.fromArray(FloatVector.SPECIES_256, sum, i)
          .add(above.mul(upperWeight).add(below.mul(lowerWeight)))
          .intoArray(sum, i);
    }
    super.addRows(bytes, upper, upperWeight, lower, lowerWeight, sum, i, end);
  }

  @Override
  void mixColours(float[] row, int[] starts, float[] weights, float[] out) {
    for (int x = 0; x < starts.length; x++) {
      FloatVector pairs =
          FloatVector.fromArray(FloatVector.SPECIES_256, row, starts[x])
              .mul(FloatVector.fromArray(FloatVector.SPECIES_256, weights, WEIGHTS * x))
              .add(
                  FloatVector.fromArray(FloatVector.SPECIES_256, row, starts[x] + 6)
                      .mul(
                          FloatVector.fromArray(
                              FloatVector.SPECIES_256, weights, WEIGHTS * x + LANES)));
      // The next pixel overwrites the other lanes.
      pairs.add(pairs.rearrange(SECOND_PIXEL)).intoArray(out, 3 * x);
    }
  }

  @Override
  void round(float[] values, int from, byte[] out, int to, int count) {
    int i = 0;
    for (; i <= count - LANES; i += LANES) {
      IntVector whole =
          FloatVector.fromArray(FloatVector.SPECIES_256, values, from + i)
              .add(0x1.8p23f)
              .reinterpretAsInts()
              .sub(Float.floatToRawIntBits(0x1.8p23f))
              .max(0)
              .min(255);
      ((ByteVector) whole.convertShape(VectorOperators.I2B, ByteVector.SPECIES_64, 0))
          .intoArray(out, to + i);
    }
    super.round(values, from + i, out, to + i, count - i);
  }

  @Override
  void separate(byte[] pixels, int from, byte[] planes, int to, int plane, int count) {
    int whole = count / PIXELS * PIXELS;
    for (int c = 0; c < 3; c++) {
      pickColour(pixels, from, planes, to + c * plane, whole, c);
    }
    super.separate(pixels, from + 3 * whole, planes, to + whole, plane, count - whole);
  }

  private static void pickColour(
      byte[] pixels, int from, byte[] plane, int to, int count, int colour) {
    ByteVector places = ByteVector.fromArray(ByteVector.SPECIES_128, PLACES, colour * PIXELS);
    ByteVector inFirst = ByteVector.fromArray(ByteVector.SPECIES_128, HELD, 3 * colour * PIXELS);
    ByteVector inSecond =
        ByteVector.fromArray(ByteVector.SPECIES_128, HELD, (3 * colour + 1) * PIXELS);
    ByteVector inThird =
        ByteVector.fromArray(ByteVector.SPECIES_128, HELD, (3 * colour + 2) * PIXELS);
    for (int x = 0; x < count; x += PIXELS) {
      int at = from + 3 * x;
      places
          .selectFrom(ByteVector.fromArray(ByteVector.SPECIES_128, pixels, at))
          .and(inFirst)
          .or(
              places
                  .selectFrom(ByteVector.fromArray(ByteVector.SPECIES_128, pixels, at + PIXELS))
                  .and(inSecond))
          .or(
              places
                  .selectFrom(ByteVector.fromArray(ByteVector.SPECIES_128, pixels, at + 2 * PIXELS))
                  .and(inThird))
          .intoArray(plane, to + x);
    }
  }
}
