package dev.millrace.train.engine.inputs;

import java.util.List;
import java.util.function.IntConsumer;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt64;

/// Turns each value of a feature into tokens, which are the numbers of rows in an embedding table.
public interface TokenSource {
  /// The token of a missing value.
  int MISSING = 0;

  /// The tokens of a vector of values.
  ///
  /// @param sources for each token, the index of its value
  record TokenOps(Operand<TInt64> tokens, Operand<TInt64> sources) {
    /// Returns `tokens`, of which each value has `each` in a row.
    static TokenOps evenly(Ops tf, Operand<TInt64> tokens, long each) {
      return new TokenOps(
          tokens,
          tf.math.floorDiv(
              tf.range(tf.constant(0L), tf.size(tokens, TInt64.class), tf.constant(1L)),
              tf.constant(each)));
    }
  }

  /// Returns the number of different tokens.
  int size();

  /// Returns all that decides the tokens, as elements that can be hashed.
  List<Object> identity();

  /// Gives the tokens of one value to `out`.
  void tokens(FeatureValues values, int index, IntConsumer out);

  /// Adds the ops that give the same tokens for a vector of values.
  TokenOps ops(Ops tf, Operand<?> values);
}
