package dev.millrace.loader.tokens;

import dev.millrace.tensor.IntTensor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// What planning needs to know of a slab's documents. It is kept as a finding.
///
/// @param labels null if there are none
/// @param isLast whether no slab follows in its stream
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Lengths(int[] tokens, @Nullable LabelRuns labels, boolean isLast) {
  /// The length of a document that cannot be read.
  static final int BAD = -1;

  /// Those of a slab past the end of its stream.
  static final Lengths NONE = new Lengths(new int[0], null, true);

  static Lengths fromList(List<?> stored) {
    List<int[]> arrays =
        stored.stream().skip(1).map(array -> ((IntTensor) array).toArray()).toList();
    return new Lengths(
        arrays.getFirst(),
        arrays.size() == 1 ? null : new LabelRuns(arrays.get(1), arrays.getLast()),
        (Boolean) stored.getFirst());
  }

  List<?> toList() {
    return labels == null
        ? List.of(isLast, IntTensor.wrap(tokens))
        : List.of(
            isLast,
            IntTensor.wrap(tokens),
            IntTensor.wrap(labels.starts),
            IntTensor.wrap(labels.borders));
  }

  long bytes() {
    return 256
        + (long) Integer.BYTES
            * (labels == null ? tokens.length : 2L * (tokens.length + labels.borders.length));
  }

  /// Returns how many of a document's places from `from` to before `to` count. Its separator does
  /// only where there are no labels. Labels of another length than the tokens, as a translation
  /// has, all count.
  int counted(int document, int from, int to) {
    if (labels == null) {
      return to - from;
    }
    int start = labels.starts[document];
    int length = labels.starts[document + 1] - start;
    int end = length == tokens[document] ? Math.min(to, length) : length;
    return from >= end ? 0 : labels.before(start + end) - labels.before(start + from);
  }
}
