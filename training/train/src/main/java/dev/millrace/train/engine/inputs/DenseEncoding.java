package dev.millrace.train.engine.inputs;

import dev.millrace.tensor.Shape;
import dev.millrace.train.engine.layers.LayerValues;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;

/// An encoding with no weights, which gives each example some numbers.
public interface DenseEncoding extends Encoding {
  /// Returns the shape of those numbers, for a feature of the given shape.
  Shape output(Shape feature);

  /// Writes each row's numbers into `out`, the first row's at `offset` and each next one's `stride`
  /// further.
  void write(FeatureValues values, float[] out, int offset, int stride);

  /// Adds the ops that give the same numbers.
  LayerValues ops(Ops tf, Operand<?> raw, Shape feature);
}
