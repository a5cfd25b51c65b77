package dev.millrace.train.tensorflow;

import dev.millrace.error.DataException;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.tensorflow.Operand;
import org.tensorflow.Session;

/// One run of a session: copies heap tensors into TensorFlow and out, and frees the copies.
public final class SessionRun implements AutoCloseable {
  private final Session.Runner runner;
  private final List<org.tensorflow.Tensor> fed = new ArrayList<>();

  public SessionRun(Session session) {
    this.runner = session.runner();
  }

  public static org.tensorflow.ndarray.Shape shapeOf(Shape shape) {
    return org.tensorflow.ndarray.Shape.of(Arrays.stream(shape.toArray()).asLongStream().toArray());
  }

  public static String nameOf(Operand<?> operand) {
    return operand.op().name() + ":" + operand.asOutput().index();
  }

  public void add(String name, Tensor tensor) {
    org.tensorflow.Tensor copy = TensorCopies.copyOf(tensor);
    fed.add(copy);
    runner.feed(name, copy);
  }

  /// Runs `targets`, and returns copies of `fetches`.
  ///
  /// @throws DataException if an op refuses what was fed, as an embedding does a number out of
  ///   range
  public List<Tensor> run(List<String> fetches, List<String> targets) {
    fetches.forEach(runner::fetch);
    targets.forEach(runner::addTarget);
    try (org.tensorflow.Result result = runner.run()) {
      return IntStream.range(0, fetches.size())
          .mapToObj(i -> TensorCopies.toHeap(result.get(i)))
          .toList();
    } catch (org.tensorflow.exceptions.TFInvalidArgumentException e) {
      NotFiniteException.throwIfIn(String.valueOf(e.getMessage()));
      throw new DataException(
          "the model cannot take this batch: "
              + String.valueOf(e.getMessage()).lines().findFirst().orElse("").replace("] [", " "),
          null,
          null,
          e);
    }
  }

  @Override
  public void close() {
    fed.forEach(org.tensorflow.Tensor::close);
    fed.clear();
  }
}
