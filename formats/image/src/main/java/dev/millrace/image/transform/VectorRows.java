package dev.millrace.image.transform;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteOrder;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;
import org.jspecify.annotations.Nullable;

/// [Bilinear]'s loops, written with the Vector API. They give identical values.
///
/// Unless the image shrinks by more than about three times, one vector of bytes holds all the
/// source pixels for one vector of outputs. A single permutation then moves each output's two
/// source bytes into its lane.
final class VectorRows implements RowKernel {
  private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Float> FLOATS = BYTES.withLanes(float.class);
  private static final int LANES = FLOATS.length();

  private final int values;
  private final float scale;
  private final float offset;
  private final int[] windows;
  private final byte[] picks;
  private final float[] weights;

  private VectorRows(int values, float scale, float offset) {
    this.values = values;
    this.scale = scale;
    this.offset = offset;
    windows = new int[Math.ceilDiv(values, LANES)];
    picks = new byte[windows.length * BYTES.length()];
    weights = new float[windows.length * LANES];
  }

  /// Returns null where vectors are too short to win.
  static RowKernel.@Nullable Maker maker() {
    return LANES >= 8 && ByteOrder.nativeOrder().equals(LITTLE_ENDIAN) ? VectorRows::make : null;
  }

  private static @Nullable RowKernel make(
      int[] lefts, int[] rights, float[] across, int channels, float scale, float offset) {
    var kernel = new VectorRows(lefts.length * channels, scale, offset);
    if (kernel.values < LANES) {
      return null;
    }
    for (int step = 0; step < kernel.windows.length; step++) {
      int first = kernel.first(step);
      int window = lefts[first / channels];
      kernel.windows[step] = window;
      for (int lane = 0; lane < LANES; lane++) {
        int x = (first + lane) / channels;
        int channel = first + lane - x * channels;
        if (rights[x] + channel - window >= BYTES.length()) {
          return null;
        }
        int at = step * LANES + lane;
        kernel.picks[Integer.BYTES * at] = (byte) (lefts[x] + channel - window);
        kernel.picks[Integer.BYTES * at + 1] = (byte) (rights[x] + channel - window);
        kernel.weights[at] = across[x];
      }
    }
    return kernel;
  }

  /// The last step overlaps the one before it, so that there is no remainder.
  private int first(int step) {
    return Math.min(step * LANES, values - LANES);
  }

  @Override
  public int reach() {
    return windows[windows.length - 1] + BYTES.length();
  }

  @Override
  public void row(byte[] bytes, int top, int bottom, float down, float[] out, int at) {
    // This loop calls no method of ours, since a vector that is passed to a method is boxed.
    for (int step = 0; step < windows.length; step++) {
      ByteVector pick = ByteVector.fromArray(BYTES, picks, step * BYTES.length());
      FloatVector across = FloatVector.fromArray(FLOATS, weights, step * LANES);
      IntVector above =
          pick.selectFrom(ByteVector.fromArray(BYTES, bytes, top + windows[step]))
              .reinterpretAsInts();
      IntVector below =
          pick.selectFrom(ByteVector.fromArray(BYTES, bytes, bottom + windows[step]))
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
