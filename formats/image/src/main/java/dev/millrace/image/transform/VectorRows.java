package dev.millrace.image.transform;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteOrder;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;
import org.jspecify.annotations.Nullable;

/// [Bilinear]'s loops, written with the Vector API. They give the same values as its plain loops.
///
/// Unless the image shrinks by more than about three times, one vector of bytes holds all the
/// source pixels for one vector of outputs. A single permutation then moves each output's two
/// source bytes into its lane.
final class VectorRows implements RowKernel {
  private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Float> FLOATS = BYTES.withLanes(float.class);
  private static final int LANES = FLOATS.length();

  private final int valuesPerRow;
  private final float scale;
  private final float offset;
  private final int[] windowStarts;
  private final byte[] byteIndexes;
  private final float[] weights;

  private VectorRows(int valuesPerRow, float scale, float offset) {
    this.valuesPerRow = valuesPerRow;
    this.scale = scale;
    this.offset = offset;
    windowStarts = new int[Math.ceilDiv(valuesPerRow, LANES)];
    byteIndexes = new byte[windowStarts.length * BYTES.length()];
    weights = new float[windowStarts.length * LANES];
  }

  /// Returns null if vectors hold fewer than 8 floats, which is no faster than plain loops, or if
  /// the machine is big-endian.
  static RowKernel.@Nullable Maker maker() {
    return LANES >= 8 && ByteOrder.nativeOrder().equals(LITTLE_ENDIAN) ? VectorRows::make : null;
  }

  private static @Nullable RowKernel make(
      int[] lefts, int[] rights, float[] across, int channels, float scale, float offset) {
    var kernel = new VectorRows(lefts.length * channels, scale, offset);
    if (kernel.valuesPerRow < LANES) {
      return null;
    }
    for (int step = 0; step < kernel.windowStarts.length; step++) {
      int first = kernel.first(step);
      int window = lefts[first / channels];
      kernel.windowStarts[step] = window;
      for (int lane = 0; lane < LANES; lane++) {
        int x = (first + lane) / channels;
        int channel = first + lane - x * channels;
        if (rights[x] + channel - window >= BYTES.length()) {
          return null;
        }
        int at = step * LANES + lane;
        kernel.byteIndexes[Integer.BYTES * at] = (byte) (lefts[x] + channel - window);
        kernel.byteIndexes[Integer.BYTES * at + 1] = (byte) (rights[x] + channel - window);
        kernel.weights[at] = across[x];
      }
    }
    return kernel;
  }

  /// The last step overlaps the one before it, so that there is no remainder.
  private int first(int step) {
    return Math.min(step * LANES, valuesPerRow - LANES);
  }

  @Override
  public int reach() {
    return windowStarts[windowStarts.length - 1] + BYTES.length();
  }

  @Override
  public void row(byte[] bytes, int top, int bottom, float down, float[] out, int at) {
    // This loop calls no method of ours, since a vector that is passed to a method is boxed.
    for (int step = 0; step < windowStarts.length; step++) {
      ByteVector pick = ByteVector.fromArray(BYTES, byteIndexes, step * BYTES.length());
      FloatVector across = FloatVector.fromArray(FLOATS, weights, step * LANES);
      IntVector above =
          pick.selectFrom(ByteVector.fromArray(BYTES, bytes, top + windowStarts[step]))
              .reinterpretAsInts();
      IntVector below =
          pick.selectFrom(ByteVector.fromArray(BYTES, bytes, bottom + windowStarts[step]))
              .reinterpretAsInts();
      var upperLeft = (FloatVector) above.and(0xff).convert(VectorOperators.I2F, 0);
      var upperRight =
          (FloatVector)
              above.lanewise(VectorOperators.LSHR, 8).and(0xff).convert(VectorOperators.I2F, 0);
      var lowerLeft = (FloatVector) below.and(0xff).convert(VectorOperators.I2F, 0);
      var lowerRight =
          (FloatVector)
              below.lanewise(VectorOperators.LSHR, 8).and(0xff).convert(VectorOperators.I2F, 0);
      FloatVector upper = upperRight.sub(upperLeft).mul(across).add(upperLeft);
      FloatVector lower = lowerRight.sub(lowerLeft).mul(across).add(lowerLeft);
      lower.sub(upper).mul(down).add(upper).mul(scale).add(offset).intoArray(out, at + first(step));
    }
  }
}
