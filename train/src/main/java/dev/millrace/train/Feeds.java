package dev.millrace.train;

import dev.millrace.columns.Raw;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.tensorflow.Operand;
import org.tensorflow.Session;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TInt64;
import org.tensorflow.types.TString;

/// One run of a session: copies heap tensors into TensorFlow and out, and frees the copies.
final class Feeds implements AutoCloseable {
  private final Session.Runner runner;
  private final List<org.tensorflow.Tensor> fed = new ArrayList<>();

  Feeds(Session session) {
    this.runner = session.runner();
  }

  static org.tensorflow.ndarray.Shape shapeOf(Shape shape) {
    return org.tensorflow.ndarray.Shape.of(Arrays.stream(shape.toArray()).asLongStream().toArray());
  }

  static String nameOf(Operand<?> operand) {
    return operand.op().name() + ":" + operand.asOutput().index();
  }

  /// Feeds `count` rows of `tensor` from row `first`: bytes, float64 or float32.
  void rows(String name, Tensor tensor, int first, int count) {
    Shape inner = tensor.shape().tail();
    var shape = shapeOf(inner.prepend(count));
    int from = first * inner.size();
    int length = count * inner.size();
    if (Raw.data(tensor) instanceof byte[][] strings) {
      NdArray<byte[]> array =
          NdArrays.wrap(
              shape, DataBuffers.of(Arrays.copyOfRange(strings, from, from + length), true, false));
      add(name, TString.tensorOfBytes(array));
    } else if (Raw.data(tensor) instanceof double[] doubles) {
      TFloat64 wide = TFloat64.tensorOf(shape);
      add(name, wide);
      wide.asRawTensor().data().asDoubles().write(doubles, from, length);
    } else {
      floats(name, shape, (float[]) Raw.data(tensor.toFloats()), from, length);
    }
  }

  void whole(String name, FloatTensor tensor) {
    floats(name, shapeOf(tensor.shape()), (float[]) Raw.data(tensor), 0, tensor.size());
  }

  void longs(String name, long... values) {
    add(name, TInt64.vectorOf(values));
  }

  private void floats(
      String name, org.tensorflow.ndarray.Shape shape, float[] values, int from, int length) {
    TFloat32 tensor = TFloat32.tensorOf(shape);
    add(name, tensor);
    if (length > 0) {
      tensor.asRawTensor().data().asFloats().write(values, from, length);
    }
  }

  private void add(String name, org.tensorflow.Tensor tensor) {
    fed.add(tensor);
    runner.feed(name, tensor);
  }

  /// Runs `targets`, and returns copies of the float outputs `fetches`.
  List<FloatTensor> run(List<String> fetches, List<String> targets) {
    fetches.forEach(runner::fetch);
    targets.forEach(runner::addTarget);
    var out = new ArrayList<FloatTensor>(fetches.size());
    try (org.tensorflow.Result result = runner.run()) {
      for (int i = 0; i < fetches.size(); i++) {
        org.tensorflow.Tensor tensor = result.get(i);
        var values = new float[(int) tensor.shape().size()];
        if (values.length > 0) {
          tensor.asRawTensor().data().asFloats().read(values);
        }
        out.add(
            FloatTensor.wrap(values)
                .reshape(
                    Arrays.stream(tensor.shape().asArray()).mapToInt(Math::toIntExact).toArray()));
      }
    }
    return out;
  }

  @Override
  public void close() {
    fed.forEach(org.tensorflow.Tensor::close);
  }
}
