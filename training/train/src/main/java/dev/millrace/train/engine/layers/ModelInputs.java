package dev.millrace.train.engine.layers;

import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.tensorflow.SessionRun;
import java.util.ArrayList;
import java.util.List;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Placeholder;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TString;

/// The features that a model reads, with the shapes that its first batch had.
public record ModelInputs(List<FeatureEncoding> encodings, List<Shape> shapes) {
  /// The placeholder of each feature, and what the first layer gets of them.
  public record Encoded(List<Operand<?>> placeholders, LayerValues values) {}

  public static ModelInputs of(List<FeatureEncoding> stated, Batch<Row> batch, String label) {
    List<FeatureEncoding> encodings =
        !stated.isEmpty()
            ? stated
            : batch.names().stream()
                .filter(name -> !name.equals(label))
                .map(FeatureEncoding::numeric)
                .toList();
    if (encodings.isEmpty()
        || encodings.stream().anyMatch(encoding -> encoding.feature().equals(label))) {
      throw new IllegalArgumentException(
          "a model needs inputs other than its label '"
              + label
              + "'; the batch has "
              + batch.names());
    }
    return new ModelInputs(
        encodings,
        encodings.stream().map(encoding -> batch.get(encoding.feature()).shape().tail()).toList());
  }

  /// Returns a batch's tensor for each input, once it is certain that they fit.
  public List<Tensor> read(Batch<Row> batch) {
    var tensors = new ArrayList<Tensor>(encodings.size());
    for (FeatureEncoding encoding : encodings) {
      Tensor tensor = batch.get(encoding.feature());
      Shape shape = shapes.get(tensors.size());
      if (encoding.isText() != (tensor.dtype() == DType.BYTES)
          || !tensor.shape().tail().equals(shape)) {
        throw new DataException(
            "the model reads '"
                + encoding.feature()
                + "' as "
                + (encoding.isText() ? "text" : "numbers")
                + " of shape "
                + shape
                + ", but it is "
                + tensor.dtype()
                + tensor.shape().tail()
                + (encoding.isText()
                    ? "; oneHot needs text, so read or map the feature as text"
                    : "; decode, resize or drop the feature, or give it a ModelInput that fits"));
      }
      tensors.add(
          encoding.isText() ? tensor : encoding.isWide() ? tensor.toDoubles() : tensor.toFloats());
    }
    return tensors;
  }

  public Encoded encode(Ops tf) {
    var placeholders = new ArrayList<Operand<?>>();
    var encoded = new ArrayList<LayerValues>();
    for (FeatureEncoding encoding : encodings) {
      Shape shape = shapes.get(encoded.size());
      Placeholder.Options batched = Placeholder.shape(SessionRun.shapeOf(shape).prepend(-1));
      if (encoding.isText()) {
        Operand<TString> raw = tf.placeholder(TString.class, batched);
        placeholders.add(raw);
        encoded.add(encoding.ofText(tf, raw, shape));
      } else if (encoding.isWide()) {
        Operand<TFloat64> raw = tf.placeholder(TFloat64.class, batched);
        placeholders.add(raw);
        encoded.add(encoding.ofWideNumbers(tf, raw, shape));
      } else {
        Operand<TFloat32> raw = tf.placeholder(TFloat32.class, batched);
        placeholders.add(raw);
        encoded.add(encoding.ofNumbers(tf, raw, shape));
      }
    }
    LayerValues joined = FeatureEncoding.join(tf, encoded);
    return new Encoded(
        placeholders, LayerValues.of(tf.stopGradient(joined.values(tf)), joined.shape()));
  }
}
