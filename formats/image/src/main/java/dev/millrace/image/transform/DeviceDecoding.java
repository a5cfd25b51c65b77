package dev.millrace.image.transform;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.random.Keys;
import dev.millrace.operator.Step;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.IntTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import dev.millrace.tensor.UInt8Tensor;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/// Stands in for an image step whose result is uint8, where a device decodes. It leaves a JPEG as
/// it is, and notes what the operations would do to it, with the same random numbers.
///
/// Any other image is made here, and so is a JPEG that a device's decoder may read otherwise.
@SuppressWarnings("EnumOrdinal") // Both sides ship in one wheel.
public record DeviceDecoding(Steps steps) implements Step<Row, Row> {
  /// Five numbers for each [Action]: its ordinal, and its arguments.
  public static final Feature<IntTensor> ACTIONS = Feature.int32("__actions__").variableLength();

  /// `_device_decoding.py` has these in the same order.
  private enum Action {
    /// The bytes are the finished pixels, of this height, width and number of channels.
    PIXELS,
    /// Top, left, height and width.
    CROP,
    /// Height, width, and the ordinal of the [Resample.Method].
    RESIZE,
    /// 1 for rows and 2 for columns.
    FLIP
  }

  @Override
  public String id() {
    return "choose crops of '" + steps.feature() + "'";
  }

  @Override
  public boolean isRandom() {
    return steps.isRandom();
  }

  @Override
  public Row apply(Row row) {
    return apply(row, 0);
  }

  @Override
  public Row apply(Row row, long key) {
    var actions = IntStream.builder();
    byte[] bytes =
        row.get(steps.feature()).array() instanceof byte[][] strings && strings.length == 1
            ? strings[0]
            : new byte[0];
    Shape size = requireNonNull(steps.decoding()).sizeOfColourJpeg(bytes).orElse(null);
    if (size != null && trace(size, Keys.generator(key), actions)) {
      return with(row, bytes, actions.build().toArray());
    }
    Tensor pixels = steps.apply(row, key).get(steps.feature());
    Shape shape = pixels.shape();
    return with(
        row,
        (byte[]) pixels.array(),
        new int[] {Action.PIXELS.ordinal(), shape.dim(0), shape.dim(1), shape.dim(2), 0});
  }

  private Row with(Row row, byte[] bytes, int[] actions) {
    return row.with(
            Feature.uint8(steps.feature()).variableLength(), UInt8Tensor.wrap(bytes, bytes.length))
        .with(ACTIONS, IntTensor.wrap(actions, actions.length));
  }

  /// Returns false if some operation is not one that a device does.
  private boolean trace(Shape size, RandomGenerator random, IntStream.Builder actions) {
    var part = new Canvas(new byte[0], size.dim(0), size.dim(1), 1);
    for (Operation operation : steps.operations()) {
      if (Geometry.onlyCrops(operation, part)) {
        operation.apply(part, random);
        add(
            actions,
            Action.CROP,
            part.origin / part.stride,
            part.origin % part.stride,
            part.height,
            part.width);
        part = new Canvas(new byte[0], part.height, part.width, 1);
      } else if (operation instanceof Resample resize) {
        Shape resized = resize.sizeFor(part);
        add(actions, Action.RESIZE, resized.dim(0), resized.dim(1), resize.method().ordinal(), 0);
        part = new Canvas(new byte[0], resized.dim(0), resized.dim(1), 1);
      } else if (operation instanceof Geometry.RandomFlip(boolean vertical)) {
        if (Geometry.RandomFlip.flips(random)) {
          add(actions, Action.FLIP, vertical ? 1 : 2, 0, 0, 0);
        }
      } else if (!(operation instanceof Tone.ToBytes)) {
        return false;
      }
    }
    return true;
  }

  private static void add(IntStream.Builder actions, Action action, int... arguments) {
    actions.add(action.ordinal());
    IntStream.of(arguments).forEach(actions::add);
  }
}
