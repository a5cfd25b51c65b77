package dev.millrace.train.engine.inputs;

import dev.millrace.error.DataException;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Shape;
import dev.millrace.train.engine.layers.LayerValues;
import java.util.List;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat64;

/// Reads a date as its standardised number of days. A missing date is 0.
public record DateTrend(String feature, DateSpelling spelling, double mean, double deviation)
    implements DenseEncoding {
  @Override
  public DType type() {
    return DType.BYTES;
  }

  @Override
  public List<Object> identity() {
    return List.of("date", feature, spelling.name(), mean, deviation);
  }

  @Override
  public Shape output(Shape shape) {
    return Shape.of(1);
  }

  @Override
  public void write(FeatureValues values, float[] out, int offset, int stride) {
    for (int row = 0; row < values.rows(); row++) {
      try {
        DateSpelling.Moment moment = spelling.read(values, row);
        out[offset + row * stride] =
            moment == null ? 0 : (float) (((double) moment.days() - mean) / deviation);
      } catch (DataException e) {
        throw values.at(row, feature, e);
      }
    }
  }

  @Override
  public LayerValues ops(Ops tf, Operand<?> raw, Shape shape) {
    DateSpelling.MomentOps moments =
        spelling.ops(tf, tf.reshape(RawOperands.text(raw), tf.array(-1)));
    Operand<TFloat64> days =
        tf.math.div(
            tf.math.sub(tf.dtypes.cast(moments.days(), TFloat64.class), tf.constant(mean)),
            tf.constant(deviation));
    return RawOperands.column(tf, tf.select(moments.missing(), tf.constant(0.0), days));
  }
}
