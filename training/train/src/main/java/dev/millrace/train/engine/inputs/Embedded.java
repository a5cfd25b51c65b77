package dev.millrace.train.engine.inputs;

import dev.millrace.error.DataException;
import dev.millrace.tensor.DType;
import java.util.List;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt64;

/// Reads a feature through an embedding table. An example gets the sum of its tokens' rows, divided
/// by the root of their number.
///
/// A row has `width` numbers for the first layer, and then some that are added straight to the
/// model's outputs, as in logistic regression.
///
/// @param isList whether an example has several values, of which the missing ones are left out
/// @param width a multiple of [#WIDTH_STEP]
/// @param strength multiplies the rows. A weak feature needs more evidence to move the model as
///   far.
public record Embedded(
    String feature, DType type, boolean isList, TokenSource source, int width, float strength)
    implements Encoding {
  /// Rows are added so many numbers at a time, since a loop over a few is slow.
  public static final int WIDTH_STEP = 4;

  public Embedded {
    if (width % WIDTH_STEP != 0) {
      throw new IllegalArgumentException(
          "the width must be a multiple of " + WIDTH_STEP + ", but is " + width);
    }
  }

  @Override
  public List<Object> identity() {
    return List.of("embedded", feature, isList, source.identity(), (long) width, (double) strength);
  }

  @Override
  public boolean takesAnyLength() {
    return isList;
  }

  /// Returns the tokens of each row.
  Tokens tokens(FeatureValues values) {
    var tokens = new Tokens(values.rows(), isList);
    for (int row = 0; row < values.rows(); row++) {
      tokens.example = row;
      try {
        for (int i = values.start(row), end = values.start(row + 1); i < end; i++) {
          source.tokens(values, i, tokens);
        }
      } catch (DataException e) {
        throw values.at(row, feature, e);
      }
    }
    return tokens.finish(source.size(), strength);
  }

  /// Adds the ops that give each example's whole row of sums.
  Operand<TFloat32> ops(Ops tf, Operand<?> raw, Operand<TFloat32> table) {
    TokenSource.TokenOps found = source.ops(tf, tf.reshape(raw, tf.array(-1)));
    Operand<TInt64> examples =
        tf.gather(tf.shape(raw, TInt64.class), tf.constant(0), tf.constant(0));
    Operand<TInt64> owners =
        isList
            ? tf.math.floorDiv(
                found.sources(),
                tf.gather(tf.shape(raw, TInt64.class), tf.constant(1), tf.constant(0)))
            : found.sources();
    // A segment below 0 is left out.
    Operand<TInt64> segments =
        isList
            ? tf.select(
                tf.math.equal(found.tokens(), tf.constant((long) TokenSource.MISSING)),
                tf.constant(-1L),
                owners)
            : owners;
    Operand<TFloat32> counts =
        tf.math.unsortedSegmentSum(
            tf.fill(tf.shape(segments), tf.constant(1f)), segments, examples);
    Operand<TFloat32> factors =
        tf.math.div(tf.constant(strength), tf.math.sqrt(tf.math.maximum(counts, tf.constant(1f))));
    return tf.math.mul(
        tf.math.unsortedSegmentSum(
            tf.gather(table, found.tokens(), tf.constant(0)), segments, examples),
        tf.expandDims(factors, tf.constant(1)));
  }
}
