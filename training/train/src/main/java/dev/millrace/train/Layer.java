package dev.millrace.train;

import dev.millrace.train.engine.layers.LayerDefinition;
import dev.millrace.train.engine.layers.LayerOps;

/// One layer of a [Sequential] model. It is an immutable description; a [Trainer] holds the
/// weights.
///
/// The layers are Keras', with its defaults: kernels start Glorot-uniform and biases at zero.
/// Images are height x width x channels.
public final class Layer {

  final LayerDefinition definition;

  private Layer(LayerDefinition definition) {
    this.definition = definition;
  }

  /// Returns a fully connected layer with no activation.
  public static Layer dense(int units) {
    return dense(units, Activation.LINEAR);
  }

  /// Returns a fully connected layer. It acts on the last dimension.
  public static Layer dense(int units, Activation activation) {
    return new Layer(LayerOps.dense(units, activation.op()));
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
    return new Layer(LayerOps.conv2D(filters, kernelSize, stride, padding.name(), activation.op()));
  }

  /// Returns the maximum over squares of `size` that do not overlap.
  public static Layer maxPooling2D(int size) {
    return new Layer(LayerOps.maxPooling2D(size));
  }

  /// Returns the mean of each channel over an image.
  public static Layer globalAveragePooling2D() {
    return new Layer(LayerOps.globalAveragePooling2D());
  }

  /// Returns the mean of each channel over a sequence.
  public static Layer globalAveragePooling1D() {
    return new Layer(LayerOps.globalAveragePooling1D());
  }

  /// Returns the layer that normalises the last dimension: in training by the mean and variance of
  /// the global batch, over all replicas and workers, and otherwise by their moving averages.
  public static Layer batchNormalization() {
    return new Layer(LayerOps.batchNormalization());
  }

  /// Returns the layer that applies `activation`, as after [#batchNormalization].
  public static Layer activation(Activation activation) {
    return new Layer(LayerOps.activation(activation.op()));
  }

  /// Returns the first layer for whole numbers below `vocabularySize`, which gives a learnt vector
  /// of `width` values for each. Vectors start uniform within 0.05 of 0.
  public static Layer embedding(int vocabularySize, int width) {
    return new Layer(LayerOps.embedding(vocabularySize, width));
  }

  /// Returns the first layer for sequences that `paddedBatch` has padded with zeros.
  /// [#globalAveragePooling1D] then leaves out the steps whose values are all 0, so the padding
  /// changes no result.
  ///
  /// ```java
  /// Sequential.of(masking(), embedding(20_000, 16), globalAveragePooling1D(), dense(2, SOFTMAX))
  /// ```
  ///
  /// Batches may differ in length if only embeddings, dense layers, activations and rescaling come
  /// before the pooling.
  public static Layer masking() {
    return new Layer(LayerOps.masking());
  }

  /// Returns the layer that makes a vector of each example.
  public static Layer flatten() {
    return new Layer(LayerOps.flatten());
  }

  /// Returns the layer that, in training alone, zeroes a share `rate` of the values and scales up
  /// the others.
  public static Layer dropout(double rate) {
    return new Layer(LayerOps.dropout(rate));
  }

  /// Returns the layer that multiplies by `scale` and then adds `offset`.
  public static Layer rescaling(double scale, double offset) {
    return new Layer(LayerOps.rescaling(scale, offset));
  }

  @Override
  public String toString() {
    return definition.id();
  }
}
