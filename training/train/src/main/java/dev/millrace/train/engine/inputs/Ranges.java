package dev.millrace.train.engine.inputs;

import dev.millrace.tensor.DoubleTensor;
import java.util.List;
import java.util.function.IntConsumer;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TInt64;

/// Gives a number the token of the range that it lies in.
public final class Ranges implements TokenSource {
  private final double[] edges;

  /// Takes rising `edges`. A number that equals one is in the range below it.
  public Ranges(double[] edges) {
    this.edges = edges.clone();
  }

  @Override
  public int size() {
    return edges.length + 2;
  }

  @Override
  public List<Object> identity() {
    return List.of("ranges", DoubleTensor.of(edges));
  }

  @Override
  public void tokens(FeatureValues values, int index, IntConsumer out) {
    double value = values.number(index);
    int below = 0;
    for (double edge : edges) {
      below += edge < value ? 1 : 0;
    }
    out.accept(Double.isNaN(value) ? MISSING : below + 1);
  }

  @Override
  public TokenOps ops(Ops tf, Operand<?> values) {
    Operand<TFloat64> numbers = RawOperands.doubles(tf, values);
    Operand<TInt64> below =
        tf.sum(
            tf.dtypes.cast(
                tf.math.less(tf.constant(edges), tf.expandDims(numbers, tf.constant(1))),
                TInt64.class),
            tf.constant(1));
    return TokenOps.evenly(
        tf,
        tf.select(
            tf.math.isNan(numbers),
            tf.constant((long) MISSING),
            tf.math.add(below, tf.constant(1L))),
        1);
  }
}
