package dev.millrace.image;

import dev.millrace.engine.random.Keys;
import dev.millrace.error.DataException;
import dev.millrace.image.decode.Decoding;
import dev.millrace.image.decode.Scratch;
import dev.millrace.image.transform.Canvas;
import dev.millrace.image.transform.ColorJitter;
import dev.millrace.image.transform.Geometry;
import dev.millrace.image.transform.Operation;
import dev.millrace.image.transform.Resample;
import dev.millrace.image.transform.Resize;
import dev.millrace.image.transform.Resizing;
import dev.millrace.image.transform.Shortcuts;
import dev.millrace.image.transform.Steps;
import dev.millrace.image.transform.Tone;
import dev.millrace.operator.InPlaceStep;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.IntTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import dev.millrace.tensor.UInt8Tensor;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/// An [ImageStep]: how to decode, if at all, and the operations that follow.
///
/// @param torchvision how the next resizes are done if the next operations are torchvision's, and
///   null if they are TensorFlow's
record Recipe(
    String feature,
    @Nullable Decoding decoding,
    Shortcuts shortcuts,
    List<Operation> operations,
    Resample.@Nullable Method torchvision)
    implements ImageStep, InPlaceStep, Steps {
  @Override
  public String id() {
    return (decoding != null ? "decode '" : "transform '") + feature + "'";
  }

  @Override
  public String fingerprint() {
    return (decoding == null
            ? ""
            : List.of(
                    decoding.channels(),
                    decoding.fastDct(),
                    decoding.exifRotation(),
                    shortcuts.scaled())
                .toString())
        + operations.stream().map(Operation::id).toList();
  }

  @Override
  public Optional<String> speedAdvice() {
    if (decoding == null) {
      return Optional.empty();
    }
    boolean canScale =
        !shortcuts.scaled()
            && Decoding.hasShortcuts()
            && operations.stream().anyMatch(Resizing.class::isInstance);
    return Optional.of(
        "Decode less: "
            + (canScale ? "use scaledDecoding() on large photographs, " : "")
            + "store smaller images (millrace convert --image-size), or cache resized uint8 images.");
  }

  @Override
  public boolean isRandom() {
    return operations.stream().anyMatch(Operation::isRandom);
  }

  @Override
  public Row apply(Row row) {
    if (isRandom()) {
      throw new IllegalStateException(
          "a random image step needs its element's generator: give it to map itself, or call apply(row, random) inside mapRandom");
    }
    return apply(row, 0);
  }

  @Override
  public Row apply(Row row, long key) {
    return apply(row, Keys.generator(key));
  }

  @Override
  public Row apply(Row row, RandomGenerator random) {
    Canvas canvas;
    // A resize writes to another array, so the result holds none of the decoded one.
    try (var scratch = new Scratch(operations.stream().anyMatch(Resizing.class::isInstance))) {
      canvas = draw(row, random, scratch, _ -> {});
    }
    return switch (canvas.toTensor()) {
      case FloatTensor floats
          when canvas.holdsWideIntegers()
              && formOf(new Operation.Form(0, 0, true, false)).bytes() ->
          row.with(
              Feature.int32(feature),
              IntTensor.wrap(
                  DoubleStream.of(floats.toDoubles().toArray())
                      .mapToInt(value -> (int) value)
                      .toArray(),
                  floats.shape().toArray()));
      case FloatTensor floats -> row.with(Feature.floats(feature), floats);
      case Tensor bytes -> row.with(Feature.uint8(feature), (UInt8Tensor) bytes);
    };
  }

  /// Returns the finished image. `prepare` sees it before the operations do.
  private Canvas draw(Row row, RandomGenerator random, Scratch scratch, Consumer<Canvas> prepare) {
    var remaining = new ArrayDeque<>(operations);
    Canvas canvas = load(row.get(feature), remaining, random, scratch);
    prepare.accept(canvas);
    Operation.applyAll(remaining, canvas, random);
    return canvas;
  }

  private Operation.Form formOf(Operation.Form input) {
    Operation.Form form = input;
    for (Operation operation : operations) {
      form = operation.form(form);
    }
    return form;
  }

  private Canvas load(
      Tensor input, Deque<Operation> remaining, RandomGenerator random, Scratch scratch) {
    Shape shape = input.shape();
    if (decoding != null) {
      if (!(input.array() instanceof byte[][] strings && strings.length == 1)) {
        throw new DataException(
            "expected one encoded image in '" + feature + "', but found " + input.dtype() + shape);
      }
      return decoding.channels() == Decoding.AS_STORED
          ? Canvas.of(decoding.decodeAsStored(strings[0]))
          : shortcuts.decode(decoding, strings[0], remaining, random, scratch);
    }
    if (shape.rank() != 3
        || shape.size() == 0
        || !(input instanceof UInt8Tensor || input instanceof FloatTensor)) {
      throw new DataException(
          "expected uint8 or float32 of height x width x channels in '"
              + feature
              + "', but found "
              + input.dtype()
              + shape);
    }
    return new Canvas(input.array(), shape.dim(0), shape.dim(1), shape.dim(2));
  }

  @Override
  public @Nullable Feature<?> output(Row row) {
    Tensor input = row.get(feature);
    boolean known = decoding == null && input.shape().rank() == 3;
    int channels = decoding != null ? decoding.channels() : known ? input.shape().dim(2) : 0;
    Operation.Form form =
        formOf(
            new Operation.Form(
                known ? input.shape().dim(0) : 0,
                known ? input.shape().dim(1) : 0,
                !(input instanceof FloatTensor),
                false));
    if (channels <= 0 || form.height() == 0) {
      return null;
    }

    int[] dims =
        form.planar()
            ? new int[] {channels, form.height(), form.width()}
            : new int[] {form.height(), form.width(), channels};
    return Feature.of(feature, form.bytes() ? DType.UINT8 : DType.FLOAT32, dims);
  }

  @Override
  public void write(Row row, long key, Feature<?> target, Object array, int index) {
    int size = target.shape().size();
    try (var scratch = new Scratch(true)) {
      Canvas canvas =
          draw(
              row,
              Keys.generator(key),
              scratch,
              loaded -> {
                loaded.workIn(scratch);
                if (array instanceof float[] floats) {
                  loaded.offer(floats, index * size, size);
                }
              });
      if (canvas.dtype() != target.dtype() || !canvas.shape().equals(target.shape())) {
        throw new DataException("the image does not fit its batch");
      }
      canvas.copyTo(array, (long) index * size);
    }
  }

  private ImageStep decodeWith(UnaryOperator<Decoding> change) {
    if (decoding == null) {
      throw new IllegalStateException("a transformer decodes nothing; set this on a decoder");
    }
    return new Recipe(feature, change.apply(decoding), shortcuts, operations, torchvision);
  }

  private ImageStep taking(Shortcuts chosen) {
    var _ = decodeWith(UnaryOperator.identity());
    return new Recipe(feature, decoding, chosen, operations, torchvision);
  }

  @Override
  public ImageStep scaledDecoding() {
    return taking(new Shortcuts(true, shortcuts.region()));
  }

  @Override
  public ImageStep regionDecoding() {
    return taking(new Shortcuts(shortcuts.scaled(), true));
  }

  private ImageStep channelCount(int channels) {
    return decodeWith(
        old -> new Decoding(channels, old.fastDct(), old.exifRotation(), old.maxPixels()));
  }

  @Override
  public ImageStep channels(int channels) {
    require(
        channels == 1 || channels == 3 || channels == 4,
        "the channels must be 1, 3 or 4, but are " + channels);
    return channelCount(channels);
  }

  @Override
  public ImageStep ownChannels() {
    return channelCount(0);
  }

  @Override
  public ImageStep asStored() {
    return channelCount(Decoding.AS_STORED);
  }

  @Override
  public ImageStep likeTorchvision(Interpolation interpolation, boolean antialias) {
    return new Recipe(
        feature,
        decoding,
        shortcuts,
        operations,
        switch (interpolation) {
          case NEAREST -> Resample.Method.NEAREST;
          case BILINEAR ->
              antialias ? Resample.Method.ANTIALIASED_BILINEAR : Resample.Method.BILINEAR;
          case BICUBIC -> antialias ? Resample.Method.ANTIALIASED_BICUBIC : Resample.Method.BICUBIC;
        });
  }

  private Resizing resizing(int height, int width) {
    return torchvision == null
        ? new Resize(height, width, false, 1, 0)
        : new Resample(height, width, torchvision);
  }

  @Override
  public ImageStep fastDct() {
    return decodeWith(
        old -> new Decoding(old.channels(), true, old.exifRotation(), old.maxPixels()));
  }

  @Override
  public ImageStep exifRotation() {
    return decodeWith(old -> new Decoding(old.channels(), old.fastDct(), true, old.maxPixels()));
  }

  @Override
  public ImageStep maxPixels(long pixels) {
    require(pixels > 0, "the limit must be 1 or more, but is " + pixels);
    return decodeWith(
        old -> new Decoding(old.channels(), old.fastDct(), old.exifRotation(), pixels));
  }

  private Recipe then(Operation next) {
    var all = new ArrayList<>(operations);
    if (all.stream().anyMatch(Geometry.ChannelsFirst.class::isInstance)) {
      throw new IllegalStateException("channelsFirst must come last");
    }
    if ((next instanceof Tone.Jitter || next instanceof ColorJitter || next instanceof Tone.ToBytes)
        && all.stream().anyMatch(Tone.Normalize.class::isInstance)) {
      throw new IllegalStateException(
          "after normalize the channels have no common black and white; change colours before it");
    }
    // Scaling joins the resize before it, across any flips.
    int last = all.size() - 1;
    while (last >= 0 && all.get(last) instanceof Geometry.RandomFlip) {
      last--;
    }
    if (next instanceof Tone.Rescale(float scale, float offset)
        && last >= 0
        && all.get(last) instanceof Resize resize
        && resize.scale() == 1
        && resize.offset() == 0) {
      all.set(last, new Resize(resize.height(), resize.width(), resize.antialias(), scale, offset));
    } else {
      all.add(next);
    }
    return new Recipe(feature, decoding, shortcuts, List.copyOf(all), torchvision);
  }

  private Recipe sized(int height, int width, Operation next) {
    require(
        height > 0 && width > 0,
        "the height and the width must be 1 or more, but are " + height + " and " + width);
    return then(next);
  }

  private static void require(boolean condition, String problem) {
    if (!condition) {
      throw new IllegalArgumentException(problem);
    }
  }

  @Override
  public ImageStep resize(int height, int width) {
    return sized(height, width, resizing(height, width));
  }

  @Override
  public ImageStep resizeAntialiased(int height, int width) {
    return sized(height, width, new Resize(height, width, true, 1, 0));
  }

  @Override
  public ImageStep resizeShorterSide(int length) {
    return sized(length, length, resizing(length, 0));
  }

  @Override
  public ImageStep centerCrop(int height, int width) {
    return sized(
        height,
        width,
        torchvision == null
            ? new Geometry.Crop(height, width, false)
            : new Geometry.Middle(height, width));
  }

  @Override
  public ImageStep padTo(int height, int width) {
    return sized(height, width, new Geometry.PadTo(height, width));
  }

  @Override
  public ImageStep randomCrop(int height, int width) {
    return sized(height, width, new Geometry.Crop(height, width, true));
  }

  @Override
  public ImageStep randomResizedCrop(int height, int width) {
    return randomResizedCrop(height, width, 0.08, 1);
  }

  @Override
  public ImageStep randomResizedCrop(int height, int width, double minArea, double maxArea) {
    require(
        minArea > 0 && minArea <= maxArea && maxArea <= 1,
        "the shares of the area must rise from above 0 to at most 1, but are "
            + minArea
            + " and "
            + maxArea);
    return then(new Geometry.RandomRegion(minArea, maxArea)).resize(height, width);
  }

  @Override
  public ImageStep randomFlip() {
    return then(new Geometry.RandomFlip(false));
  }

  @Override
  public ImageStep randomFlipVertically() {
    return then(new Geometry.RandomFlip(true));
  }

  @Override
  public ImageStep randomBrightness(double maxDelta) {
    require(maxDelta >= 0 && maxDelta <= 1, "the change must be from 0 to 1, but is " + maxDelta);
    return then(new Tone.Jitter(maxDelta, 1, 1, 0, 0));
  }

  @Override
  public ImageStep randomContrast(double lower, double upper) {
    require(
        lower >= 0 && lower <= upper,
        "the factors must rise from 0 or more, but are " + lower + " and " + upper);
    return then(new Tone.Jitter(0, lower, upper, 0, 0));
  }

  @Override
  public ImageStep colorJitter(double brightness, double contrast, double saturation, double hue) {
    require(
        brightness >= 0
            && (brightness <= 1 || torchvision != null)
            && contrast >= 0
            && saturation >= 0
            && hue >= 0
            && hue <= 0.5,
        "the amounts must be 0 or more, brightness at most 1 and hue at most 0.5, but are "
            + List.of(brightness, contrast, saturation, hue));
    return then(
        torchvision != null
            ? new ColorJitter(brightness, contrast, saturation, hue)
            : new Tone.Jitter(
                brightness, Math.max(0, 1 - contrast), 1 + contrast, saturation, hue));
  }

  @Override
  public ImageStep rescale(double scale) {
    return rescale(scale, 0);
  }

  @Override
  public ImageStep rescale(double scale, double offset) {
    require(
        scale != 0 && Double.isFinite(scale + offset),
        "the scale must be finite and not 0, but is "
            + scale
            + "; in Java 1 / 255 is 0, so write 1 / 255.0");
    return then(new Tone.Rescale((float) scale, (float) offset));
  }

  @Override
  public ImageStep normalize(double[] mean, double[] deviation) {
    require(
        mean.length == deviation.length && Arrays.stream(deviation).allMatch(value -> value > 0),
        "each mean needs one deviation above 0, but they are "
            + Arrays.toString(mean)
            + " and "
            + Arrays.toString(deviation));
    return then(
        new Tone.Normalize(
            Arrays.stream(mean).boxed().toList(), Arrays.stream(deviation).boxed().toList()));
  }

  @Override
  public ImageStep toUint8() {
    return then(new Tone.ToBytes());
  }

  @Override
  public ImageStep channelsFirst() {
    return then(new Geometry.ChannelsFirst());
  }
}
