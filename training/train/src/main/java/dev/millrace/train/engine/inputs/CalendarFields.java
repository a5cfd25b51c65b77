package dev.millrace.train.engine.inputs;

import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt64;

/// Gives a date four tokens: those of its month, its day of the month, its weekday and its hour.
public record CalendarFields(DateSpelling spelling) implements TokenSource {
  private static final int FIELDS = 4;
  private static final int DAYS_IN_WEEK = 7;
  // What is added to each field to give its token.
  private static final int DAY = 12;
  private static final int WEEKDAY = DAY + 31 + 1;
  private static final int HOUR = WEEKDAY + DAYS_IN_WEEK;

  @Override
  public int size() {
    return HOUR + 24;
  }

  @Override
  public List<Object> identity() {
    return List.of("calendar", spelling.name());
  }

  @Override
  public void tokens(FeatureValues values, int index, IntConsumer out) {
    DateSpelling.Moment at = spelling.read(values, index);
    IntStream.of(
            at == null
                ? new int[FIELDS]
                : new int[] {
                  at.month(),
                  DAY + at.day(),
                  WEEKDAY + Math.floorMod(at.days(), DAYS_IN_WEEK),
                  HOUR + at.hour()
                })
        .forEach(out);
  }

  @Override
  public TokenOps ops(Ops tf, Operand<?> values) {
    DateSpelling.MomentOps at = spelling.ops(tf, RawOperands.text(values));
    Operand<TInt64> fields =
        tf.stack(
            List.of(
                at.month(),
                at.day(),
                tf.math.floorMod(at.days(), tf.constant((long) DAYS_IN_WEEK)),
                at.hour()),
            org.tensorflow.op.core.Stack.axis(1L));
    Operand<TInt64> tokens =
        tf.select(
            tf.expandDims(at.missing(), tf.constant(1)),
            tf.constant((long) MISSING),
            tf.math.add(fields, tf.constant(new long[] {0, DAY, WEEKDAY, HOUR})));
    return TokenOps.evenly(tf, tf.reshape(tokens, tf.array(-1)), FIELDS);
  }
}
