package dev.millrace.tensor;

import dev.millrace.error.Origin;
import java.util.function.IntFunction;

/// Where the rows of a [Batch] came from, and the keys of their random numbers.
public interface Provenance extends IntFunction<Origin> {
  /// Returns a hash of the epoch and of a row's place in its source. It is the same on any number
  /// of workers, and after a resume.
  long randomKey(int row);

  /// Returns that of the rows from `first`.
  default Provenance from(int first) {
    Provenance whole = this;
    return new Provenance() {
      @Override
      public Origin apply(int row) {
        return whole.apply(first + row);
      }

      @Override
      public long randomKey(int row) {
        return whole.randomKey(first + row);
      }
    };
  }
}
