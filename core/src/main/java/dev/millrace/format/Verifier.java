package dev.millrace.format;

import dev.millrace.Dataset;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Tensor;
import java.util.Optional;

/// What `verify` gives a reader, to check its records with and to report to.
public interface Verifier {
  /// Reads `records` to the end. It counts the valid ones, and reports the others.
  void drain(Dataset<?> records);

  /// Reports a file that cannot be read at all.
  void report(DataException failure);

  /// Decodes an image, and throws if it is damaged.
  void checkImage(byte[] encoded);

  /// Decodes whatever images a feature holds, and throws if one is damaged.
  void checkImages(String feature, Optional<Tensor> values);

  /// Counts a valid record that holds no features.
  void countOpaque();
}
