package dev.millrace.train;

import dev.millrace.tensor.Tensor;
import dev.millrace.train.tensorflow.TensorCopies;
import org.tensorflow.types.family.TType;

/// Copies tensors to TensorFlow Java and back.
public final class TensorFlowTensors {
  private TensorFlowTensors() {}

  /// Returns a copy of the same type and shape in TensorFlow's memory. The caller closes it.
  public static TType copyOf(Tensor tensor) {
    return TensorCopies.copyOf(tensor);
  }

  /// Returns a copy on the heap.
  ///
  /// @throws IllegalArgumentException if Millrace has no such type, as for float16
  public static Tensor toHeap(org.tensorflow.Tensor tensor) {
    return TensorCopies.toHeap(tensor);
  }
}
