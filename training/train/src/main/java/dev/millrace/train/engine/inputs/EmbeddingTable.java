package dev.millrace.train.engine.inputs;

import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/// The weights of one [Embedded] feature. They stay on the heap, once for all of a worker's
/// replicas. A step reads and changes only the rows of its tokens.
final class EmbeddingTable {
  /// Adagrad's sums begin here, so a row's first steps are in proportion to its gradient.
  private static final float FIRST_SQUARES = 1;

  final int width;

  private final TableRule rule;
  private final int rows;
  private final int stride;
  private float[] weights;

  /// For each row, the summed squares of the gradients of its two parts.
  private float[] squares;

  /// For each row, how many examples training had met when it last changed.
  private long[] changedAt;

  // The step's gradients: one more than each row's place among them, the rows in order, and their
  // sums.
  private final int[] places;
  private int[] touched = new int[1];
  private float[] gradients;
  private int count;
  private float[] scratch = {};

  /// Keeps the compiler from dropping reads that only fill the cache.
  @SuppressWarnings("UnusedVariable")
  private float read;

  EmbeddingTable(Embedded encoding, TableRule rule) {

    this.rule = rule;
    this.width = encoding.width();
    this.rows = encoding.source().size();
    this.stride = width + rule.outputs();
    weights = new float[Math.multiplyExact(rows, stride)];
    squares = new float[2 * rows];
    changedAt = new long[rows];
    places = new int[rows];
    gradients = new float[stride];
  }

  /// Fetches the rows of a batch's tokens, for [#lookUp].
  void fetch(Tokens tokens) {
    float[] own = cleared(tokens);
    // A short loop of fetches keeps many cache misses in flight at once.
    for (int c = 0; c < stride; c++) {
      for (int i = 0; i < tokens.differentCount; i++) {
        own[i * stride + c] = weights[tokens.different[i] * stride + c];
      }
    }
  }

  /// Adds each example's sums to its row of `inputs`, from `offset`, and of `direct`.
  void lookUp(Tokens tokens, float[] inputs, int offset, float[] direct) {
    float[] own = scratch;
    addAll(
        tokens,
        new Side(own, tokens.places, stride, 0),
        new Side(inputs, tokens.owners, inputs.length / tokens.examples, offset),
        width);
    addEach(
        tokens,
        new Side(own, tokens.places, stride, width),
        new Side(direct, tokens.owners, rule.outputs(), 0),
        rule.outputs());
  }

  /// Adds the gradients at what [#lookUp] wrote to those of the step.
  void addGradients(Tokens tokens, float[] inputs, int offset, float[] direct) {
    float[] own = cleared(tokens);
    addAll(
        tokens,
        new Side(inputs, tokens.owners, inputs.length / tokens.examples, offset),
        new Side(own, tokens.places, stride, 0),
        width);
    addEach(
        tokens,
        new Side(direct, tokens.owners, rule.outputs(), 0),
        new Side(own, tokens.places, stride, width),
        rule.outputs());
    for (int i = 0; i < tokens.differentCount; i++) {
      int at = startOf(tokens.different[i]);
      for (int c = 0; c < stride; c++) {
        gradients[at + c] += own[i * stride + c];
      }
    }
  }

  /// Returns a row of zeros for each different token.
  private float[] cleared(Tokens tokens) {
    int length = tokens.differentCount * stride;
    scratch = scratch.length < length ? new float[2 * length] : scratch;
    Arrays.fill(scratch, 0, length, 0);
    return scratch;
  }

  /// A matrix, the row of each token in it, and the first column that counts.
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Side(float[] values, int[] rows, int stride, int column) {}

  /// Adds `columns`, a multiple of four, from one side to the other for each token.
  private static void addAll(Tokens tokens, Side from, Side to, int columns) {
    float[] source = from.values;
    float[] target = to.values;
    for (int c = 0; c < columns; c += Embedded.WIDTH_STEP) {
      for (int t = 0; t < tokens.count; t++) {
        int s = from.rows[t] * from.stride + from.column + c;
        int d = to.rows[t] * to.stride + to.column + c;
        float factor = tokens.factors[t];
        target[d] += factor * source[s];
        target[d + 1] += factor * source[s + 1];
        target[d + 2] += factor * source[s + 2];
        target[d + 3] += factor * source[s + 3];
      }
    }
  }

  /// Like [#addAll], for any number of columns.
  private static void addEach(Tokens tokens, Side from, Side to, int columns) {
    for (int c = 0; c < columns; c++) {
      for (int t = 0; t < tokens.count; t++) {
        to.values[to.rows[t] * to.stride + to.column + c] +=
            tokens.factors[t] * from.values[from.rows[t] * from.stride + from.column + c];
      }
    }
  }

  /// Returns where a row's gradient lies, and makes room for it if it has none yet.
  private int startOf(int row) {
    if (places[row] == 0) {
      if (count == touched.length) {
        touched = Arrays.copyOf(touched, 2 * count);
        gradients = Arrays.copyOf(gradients, 2 * count * stride);
      }
      touched[count] = row;
      places[row] = ++count;
    }
    return (places[row] - 1) * stride;
  }

  int gradientBytes() {
    return Integer.BYTES + count * (Integer.BYTES + stride * Float.BYTES);
  }

  /// Moves the step's gradients into a message for the other workers.
  void moveGradients(ByteBuffer message) {
    message.putInt(count);
    for (int i = 0; i < count; i++) {
      message.putInt(touched[i]);
      for (int c = 0; c < stride; c++) {
        message.putFloat(gradients[i * stride + c]);
      }
    }
    clearGradients();
  }

  /// Adds the gradients that [#moveGradients] wrote.
  void addGradients(ByteBuffer message) {
    for (int left = message.getInt(); left > 0; left--) {
      int at = startOf(message.getInt());
      for (int c = 0; c < stride; c++) {
        gradients[at + c] += message.getFloat();
      }
    }
  }

  private void clearGradients() {
    for (int i = 0; i < count; i++) {
      places[touched[i]] = 0;
    }
    Arrays.fill(gradients, 0, count * stride, 0);
    count = 0;
  }

  /// Applies the step's gradients, which are of the mean loss of `examples`. `met` counts all
  /// examples so far.
  void update(long examples, long met) {
    float scale = examples * rule.gradientScale();
    // In a short loop the cache misses overlap, and the long one then has none.
    float sum = 0;
    for (int i = 0; i < count; i++) {
      sum += squares[2 * touched[i]] + changedAt[touched[i]];
    }
    read = sum;
    for (int i = 0; i < count; i++) {
      int row = touched[i];
      // A row makes up for the pull of all the steps that passed it by.
      float pull = (float) (rule.penalty() * (double) (met - changedAt[row]));
      changedAt[row] = met;
      move(row * stride, i * stride, width, 2 * row, scale, rule.rate(), pull);
      move(
          row * stride + width,
          i * stride + width,
          rule.outputs(),
          2 * row + 1,
          scale,
          rule.directRate(),
          pull);
    }
    clearGradients();
  }

  private void move(int at, int from, int length, int part, float scale, float rate, float pull) {
    if (length == 0) {
      return;
    }
    float sum = 0;
    for (int c = 0; c < length; c++) {
      sum += gradients[from + c] * gradients[from + c];
    }
    squares[part] += sum * scale * scale;
    float size = rate / (float) Math.sqrt(FIRST_SQUARES + squares[part]);
    float kept = 1 / (1 + size * pull);
    for (int c = 0; c < length; c++) {
      weights[at + c] = (weights[at + c] - size * scale * gradients[from + c]) * kept;
    }
  }

  Shape shape() {
    return Shape.of(rows, stride);
  }

  FloatTensor weights() {
    return FloatTensor.wrap(weights.clone(), rows, stride);
  }

  void assign(Tensor values) {
    weights = values.toFloats().toArray();
  }

  /// Returns what the optimizer keeps.
  List<Tensor> slots() {
    return List.of(FloatTensor.of(squares), LongTensor.of(changedAt));
  }

  void restoreSlots(Iterator<Tensor> slots) {
    squares = slots.next().toFloats().toArray();
    changedAt = ((LongTensor) slots.next()).toArray();
  }
}
