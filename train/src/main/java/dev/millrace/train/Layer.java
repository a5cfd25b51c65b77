package dev.millrace.train;

import dev.millrace.tensor.Shape;
import java.util.List;
import java.util.stream.IntStream;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;

/// One layer of a [Sequential] model. It is an immutable description; a [Trainer] holds the
/// weights.
///
/// The layers are Keras', with its defaults: kernels start Glorot-uniform and biases at zero.
/// Images are height x width x channels.
public final class Layer {
  private interface Definition {
    Flow build(Builder builder, Flow in);
  }

  private final String name;
  private final Definition definition;

  private Layer(String name, Definition definition) {
    this.name = name;
    this.definition = definition;
  }

  /// Returns a fully connected layer with no activation.
  public static Layer dense(int units) {
    return dense(units, Activation.LINEAR);
  }

  /// Returns a fully connected layer. It acts on the last dimension.
  public static Layer dense(int units, Activation activation) {
    requirePositive(units, "the number of units");
    return new Layer(
        "dense(" + units + ", " + activation + ")",
        (builder, in) -> {
          Ops tf = builder.tf;
          int[] dims = in.shape().toArray();
          int width = dims[dims.length - 1];
          dims[dims.length - 1] = units;
          Operand<TFloat32> kernel =
              builder.weight(Shape.of(width, units), Math.sqrt(6.0 / (width + units)));
          Operand<TFloat32> rows =
              dims.length == 1 ? in.values(tf) : tf.reshape(in.values(tf), tf.array(-1, width));
          Operand<TFloat32> out =
              tf.nn.biasAdd(tf.linalg.matMul(rows, kernel), builder.weight(Shape.of(units), 0));
          if (dims.length > 1) {
            out = builder.batched(out, Shape.of(dims));
          }
          return new Flow(out, Shape.of(dims), activation);
        });
  }

  /// Returns a convolution with a square kernel, a stride of 1, no padding and no activation.
  public static Layer conv2D(int filters, int kernelSize) {
    return conv2D(filters, kernelSize, Activation.LINEAR);
  }

  /// Returns a convolution with a square kernel, a stride of 1 and no padding.
  public static Layer conv2D(int filters, int kernelSize, Activation activation) {
    return conv2D(filters, kernelSize, 1, Padding.VALID, activation);
  }

  /// Returns a convolution with a square kernel.
  public static Layer conv2D(
      int filters, int kernelSize, int stride, Padding padding, Activation activation) {
    requirePositive(filters, "the number of filters");
    requirePositive(kernelSize, "the kernel size");
    requirePositive(stride, "the stride");
    return new Layer(
        "conv2D("
            + filters
            + ", "
            + kernelSize
            + ", "
            + stride
            + ", "
            + padding
            + ", "
            + activation
            + ")",
        (builder, in) -> {
          Ops tf = builder.tf;
          Shape shape =
              windows(in.shape(), padding == Padding.SAME ? 1 : kernelSize, stride, filters);
          int channels = in.shape().dim(2);
          Operand<TFloat32> kernel =
              builder.weight(
                  Shape.of(kernelSize, kernelSize, channels, filters),
                  Math.sqrt(6.0 / ((double) kernelSize * kernelSize * (channels + filters))));
          Operand<TFloat32> out =
              tf.nn.conv2d(
                  in.values(tf),
                  kernel,
                  List.of(1L, (long) stride, (long) stride, 1L),
                  padding.name());
          return new Flow(
              tf.nn.biasAdd(out, builder.weight(Shape.of(filters), 0)), shape, activation);
        });
  }

  /// Returns the maximum over squares of `size` that do not overlap.
  public static Layer maxPooling2D(int size) {
    requirePositive(size, "the pool size");
    return new Layer(
        "maxPooling2D(" + size + ")",
        (builder, in) -> {
          Ops tf = builder.tf;
          Shape shape = windows(in.shape(), size, size, image(in.shape()).dim(2));
          // The generated class is MaxPoolV2, for which oneDNN has no kernel.
          long[] window = {1, size, size, 1};
          Output<TFloat32> out =
              tf.scope()
                  .opBuilder("MaxPool", "MaxPool")
                  .addInput(in.values(tf).asOutput())
                  .setAttr("ksize", window)
                  .setAttr("strides", window)
                  .setAttr("padding", "VALID")
                  .build()
                  .output(0);
          return Flow.of(out, shape);
        });
  }

  /// Returns the mean of each channel over an image.
  public static Layer globalAveragePooling2D() {
    return new Layer(
        "globalAveragePooling2D",
        (builder, in) -> {
          Shape shape = Shape.of(image(in.shape()).dim(2));
          Ops tf = builder.tf;
          // A product of matrices is faster than Mean or Sum, and copies are faster than its
          // gradient.
          int pixels = in.shape().dim(0) * in.shape().dim(1);
          Operand<TFloat32> share = tf.constant(1f / pixels);
          Operand<TFloat32> images = in.values(tf);
          Operand<TFloat32> means =
              builder.batched(
                  tf.train.batchMatMul(
                      tf.fill(tf.array(1, pixels), share),
                      builder.batched(images, Shape.of(pixels, shape.size())),
                      TFloat32.class),
                  shape);
          builder.cuts.add(
              new Builder.Cut(
                  images,
                  means,
                  builder.weights.size(),
                  gradient ->
                      tf.tile(
                          builder.batched(
                              tf.math.mul(gradient, share), Shape.of(1, 1, shape.size())),
                          tf.array(1, in.shape().dim(0), in.shape().dim(1), 1))));
          return Flow.of(means, shape);
        });
  }

  /// Returns the mean of each channel over a sequence.
  public static Layer globalAveragePooling1D() {
    return new Layer(
        "globalAveragePooling1D",
        (builder, in) -> {
          if (in.shape().rank() != 2) {
            throw new IllegalArgumentException("it needs steps x channels");
          }
          return Flow.of(
              builder.tf.math.mean(in.values(builder.tf), builder.tf.constant(1)),
              in.shape().tail());
        });
  }

  /// Returns the layer that normalises the last dimension: in training by the mean and variance of
  /// the global batch, over all replicas and workers, and otherwise by their moving averages.
  public static Layer batchNormalization() {
    return new Layer(
        "batchNormalization",
        (builder, in) ->
            new BatchNormalization(builder, in.shape().dim(in.shape().rank() - 1)).build(in));
  }

  /// Returns the layer that applies `activation`, as after [#batchNormalization].
  public static Layer activation(Activation activation) {
    return new Layer(
        "activation(" + activation + ")",
        (builder, in) -> new Flow(in.values(builder.tf), in.shape(), activation));
  }

  /// Returns the first layer for whole numbers below `vocabularySize`, which gives a learnt vector
  /// of `width` values for each. Vectors start uniform within 0.05 of 0.
  public static Layer embedding(int vocabularySize, int width) {
    requirePositive(vocabularySize, "the vocabulary's size");
    requirePositive(width, "the width");
    if (vocabularySize > 1 << 24) {
      throw new IllegalArgumentException(
          "the vocabulary may have 16,777,216 words, which float32 tells apart, but has "
              + vocabularySize);
    }
    return new Layer(
        "embedding(" + vocabularySize + ", " + width + ")",
        (builder, in) -> {
          Ops tf = builder.tf;
          Operand<TFloat32> table = builder.weight(Shape.of(vocabularySize, width), 0.05);
          Operand<TInt32> ids =
              tf.dtypes.cast(
                  tf.reshape(tf.stopGradient(in.values(tf)), tf.array(-1)), TInt32.class);
          Shape shape =
              Shape.of(
                  IntStream.concat(IntStream.of(in.shape().toArray()), IntStream.of(width))
                      .toArray());
          return Flow.of(builder.batched(tf.gather(table, ids, tf.constant(0)), shape), shape);
        });
  }

  /// Returns the layer that makes a vector of each example.
  public static Layer flatten() {
    return new Layer("flatten", (builder, in) -> in.flat(builder.tf));
  }

  /// Returns the layer that, in training alone, zeroes a share `rate` of the values and scales up
  /// the others.
  public static Layer dropout(double rate) {
    if (!(rate >= 0 && rate < 1)) {
      throw new IllegalArgumentException("the rate must be from 0 to below 1, but is " + rate);
    }
    return new Layer(
        "dropout(" + rate + ")",
        (builder, in) -> {
          Ops tf = builder.tf;
          Operand<TFloat32> mask = builder.mask(in.shape(), rate);
          return Flow.of(
              mask == null ? in.values(tf) : tf.math.mul(in.values(tf), mask), in.shape());
        });
  }

  /// Returns the layer that multiplies by `scale` and then adds `offset`.
  public static Layer rescaling(double scale, double offset) {
    return new Layer(
        "rescaling(" + scale + ", " + offset + ")",
        (builder, in) -> {
          Ops tf = builder.tf;
          return Flow.of(
              tf.math.add(
                  tf.math.mul(in.values(tf), tf.constant((float) scale)),
                  tf.constant((float) offset)),
              in.shape());
        });
  }

  Flow build(Builder builder, Flow in) {
    try {
      return definition.build(builder, in);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          name + " cannot take examples of shape " + in.shape() + ": " + e.getMessage(), e);
    }
  }

  private static Shape image(Shape shape) {
    if (shape.rank() != 3) {
      throw new IllegalArgumentException("it needs height x width x channels");
    }
    return shape;
  }

  private static Shape windows(Shape shape, int size, int stride, int channels) {
    if (Math.min(image(shape).dim(0), shape.dim(1)) < size) {
      throw new IllegalArgumentException("they are smaller than its window");
    }
    return Shape.of(
        (shape.dim(0) - size) / stride + 1, (shape.dim(1) - size) / stride + 1, channels);
  }

  private static void requirePositive(int value, String what) {
    if (value < 1) {
      throw new IllegalArgumentException(what + " must be 1 or more, but is " + value);
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
