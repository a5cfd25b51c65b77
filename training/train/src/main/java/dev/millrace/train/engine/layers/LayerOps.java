package dev.millrace.train.engine.layers;

import dev.millrace.tensor.Shape;
import dev.millrace.train.engine.layers.LayerDefinition.Steps;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Max;
import org.tensorflow.op.core.Sum;
import org.tensorflow.types.TBool;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;

/// Defines the ops of each layer. `Layer` documents them.
public final class LayerOps {
  private LayerOps() {}

  public static LayerDefinition dense(int units, ActivationOp activation) {
    requirePositive(units, "the number of units");
    return new LayerDefinition(
        "dense(" + units + ", " + activation + ")",
        (forward, in) -> {
          Ops tf = forward.tf();
          int[] dims = in.shape().toArray();
          int width = dims[dims.length - 1];
          dims[dims.length - 1] = units;
          Operand<TFloat32> kernel =
              forward.weight(Shape.of(width, units), Math.sqrt(6.0 / (width + units)));
          Operand<TFloat32> rows =
              dims.length == 1 ? in.values(tf) : tf.reshape(in.values(tf), tf.array(-1, width));
          Operand<TFloat32> out =
              tf.nn.biasAdd(tf.linalg.matMul(rows, kernel), forward.weight(Shape.of(units), 0));
          if (dims.length > 1) {
            out = forward.batched(out, Shape.of(dims));
          }
          return new LayerValues(out, Shape.of(dims), activation);
        },
        Steps.EACH_VECTOR);
  }

  public static LayerDefinition conv2D(
      int filters, int kernelSize, int stride, String padding, ActivationOp activation) {
    requirePositive(filters, "the number of filters");
    requirePositive(kernelSize, "the kernel size");
    requirePositive(stride, "the stride");
    return new LayerDefinition(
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
        (forward, in) -> {
          Ops tf = forward.tf();
          Shape shape =
              windows(in.shape(), padding.equals("SAME") ? 1 : kernelSize, stride, filters);
          int channels = in.shape().dim(2);
          Operand<TFloat32> kernel =
              forward.weight(
                  Shape.of(kernelSize, kernelSize, channels, filters),
                  Math.sqrt(6.0 / ((double) kernelSize * kernelSize * (channels + filters))));
          Operand<TFloat32> out =
              tf.nn.conv2d(
                  in.values(tf), kernel, List.of(1L, (long) stride, (long) stride, 1L), padding);
          return new LayerValues(
              tf.nn.biasAdd(out, forward.weight(Shape.of(filters), 0)), shape, activation);
        });
  }

  public static LayerDefinition maxPooling2D(int size) {
    requirePositive(size, "the pool size");
    return new LayerDefinition(
        "maxPooling2D(" + size + ")",
        (forward, in) -> {
          Ops tf = forward.tf();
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
          return LayerValues.of(out, shape);
        });
  }

  public static LayerDefinition globalAveragePooling2D() {
    return new LayerDefinition(
        "globalAveragePooling2D",
        (forward, in) -> {
          Shape shape = Shape.of(image(in.shape()).dim(2));
          Ops tf = forward.tf();
          // A matrix product is faster than Mean or Sum. Its gradient only copies values, which is
          // faster written by hand.
          int pixels = in.shape().dim(0) * in.shape().dim(1);
          Operand<TFloat32> share = tf.constant(1f / pixels);
          Operand<TFloat32> images = in.values(tf);
          Operand<TFloat32> means =
              forward.batched(
                  tf.train.batchMatMul(
                      tf.fill(tf.array(1, pixels), share),
                      forward.batched(images, Shape.of(pixels, shape.size())),
                      TFloat32.class),
                  shape);
          forward.addManualGradient(
              new ForwardPass.ManualGradient(
                  images,
                  means,
                  forward.weights().size(),
                  gradient ->
                      tf.tile(
                          forward.batched(
                              tf.math.mul(gradient, share), Shape.of(1, 1, shape.size())),
                          tf.array(1, in.shape().dim(0), in.shape().dim(1), 1))));
          return LayerValues.of(means, shape);
        });
  }

  public static LayerDefinition globalAveragePooling1D() {
    return new LayerDefinition(
        "globalAveragePooling1D",
        (forward, in) -> {
          if (in.shape().rank() != 2) {
            throw new IllegalArgumentException("it needs steps x channels");
          }
          Ops tf = forward.tf();
          Operand<TInt32> along = tf.constant(1);
          Operand<TFloat32> mask = forward.stepMask;
          forward.steps = null;
          forward.stepMask = null;
          return LayerValues.of(
              mask == null
                  ? tf.math.mean(in.values(tf), along)
                  : tf.sum(
                      tf.math.mul(
                          in.values(tf),
                          tf.stopGradient(
                              tf.math.div(
                                  mask,
                                  tf.math.maximum(
                                      tf.sum(mask, along, Sum.keepDims(true)), tf.constant(1f))))),
                      along),
              in.shape().tail());
        },
        Steps.POOLS);
  }

  public static LayerDefinition masking() {
    return new LayerDefinition(
        "masking",
        (forward, in) -> {
          Ops tf = forward.tf();
          if (in.shape().rank() > 2) {
            throw new IllegalArgumentException("it needs steps, or steps x channels");
          }
          Operand<TFloat32> values =
              in.shape().rank() == 1 ? tf.expandDims(in.values(tf), tf.constant(2)) : in.values(tf);
          forward.stepMask =
              tf.math.sign(tf.max(tf.math.abs(values), tf.constant(2), Max.keepDims(true)));
          return in;
        },
        Steps.MASKS);
  }

  /// Returns the layer that adds what the embeddings give straight to the outputs, before the
  /// activation.
  public static LayerDefinition addDirect() {
    return new LayerDefinition(
        "addDirect",
        (forward, in) ->
            new LayerValues(
                forward.tf().math.add(in.raw(), Objects.requireNonNull(forward.direct)),
                in.shape(),
                in.pending()));
  }

  public static LayerDefinition batchNormalization() {
    return new LayerDefinition(
        "batchNormalization",
        (forward, in) ->
            new BatchNormalization(forward, in.shape().dim(in.shape().rank() - 1)).build(in));
  }

  public static LayerDefinition activation(ActivationOp activation) {
    return new LayerDefinition(
        "activation(" + activation + ")",
        (forward, in) -> new LayerValues(in.values(forward.tf()), in.shape(), activation),
        Steps.EACH);
  }

  public static LayerDefinition embedding(int vocabularySize, int width) {
    requirePositive(vocabularySize, "the vocabulary's size");
    requirePositive(width, "the width");
    if (vocabularySize > 1 << 24) {
      throw new IllegalArgumentException(
          "the vocabulary may have 16,777,216 words, which float32 tells apart, but has "
              + vocabularySize);
    }
    return new LayerDefinition(
        "embedding(" + vocabularySize + ", " + width + ")",
        (forward, in) -> {
          Ops tf = forward.tf();
          Operand<TFloat32> table = forward.weight(Shape.of(vocabularySize, width), 0.05);
          Operand<TInt32> ids =
              checkedIds(
                  tf, tf.reshape(tf.stopGradient(in.values(tf)), tf.array(-1)), vocabularySize);
          Shape shape =
              Shape.of(
                  IntStream.concat(IntStream.of(in.shape().toArray()), IntStream.of(width))
                      .toArray());
          return LayerValues.of(
              forward.batched(tf.gather(table, ids, tf.constant(0)), shape), shape);
        },
        Steps.EMBEDS);
  }

  /// On a GPU, `Gather` gives zeros for an index out of range, and does not fail.
  private static Operand<TInt32> checkedIds(Ops tf, Operand<TFloat32> values, int vocabularySize) {
    Operand<TBool> fits =
        tf.math.logicalAnd(
            tf.math.greater(values, tf.constant(-1f)),
            tf.math.less(values, tf.constant((float) vocabularySize)));
    Operand<TFloat32> least = tf.min(values, tf.constant(0));
    Operand<TFloat32> culprit =
        tf.select(tf.math.less(least, tf.constant(0f)), least, tf.max(values, tf.constant(0)));
    Op check =
        tf.assertThat(
            tf.all(fits, tf.constant(0)),
            List.of(
                tf.constant("the index"),
                culprit,
                tf.constant("is not in [0, " + vocabularySize + ")")));
    return tf.withControlDependencies(List.of(check)).dtypes.cast(values, TInt32.class);
  }

  public static LayerDefinition flatten() {
    return new LayerDefinition("flatten", (forward, in) -> in.flat(forward.tf()));
  }

  public static LayerDefinition dropout(double rate) {
    if (!(rate >= 0 && rate < 1)) {
      throw new IllegalArgumentException("the rate must be from 0 to below 1, but is " + rate);
    }
    return new LayerDefinition(
        "dropout(" + rate + ")",
        (forward, in) -> {
          Ops tf = forward.tf();
          Operand<TFloat32> mask = forward.mask(in.shape(), rate);
          return LayerValues.of(
              mask == null ? in.values(tf) : tf.math.mul(in.values(tf), mask), in.shape());
        });
  }

  public static LayerDefinition rescaling(double scale, double offset) {
    return new LayerDefinition(
        "rescaling(" + scale + ", " + offset + ")",
        (forward, in) -> {
          Ops tf = forward.tf();
          return LayerValues.of(
              tf.math.add(
                  tf.math.mul(in.values(tf), tf.constant((float) scale)),
                  tf.constant((float) offset)),
              in.shape());
        },
        Steps.EACH);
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
}
