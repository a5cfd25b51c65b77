package dev.millrace.train.adapt;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/// Counts how often each value occurs.
public final class ValueCounts {
  /// The most words that a one-hot input has.
  public static final int LARGEST_VOCABULARY = 1000;

  private final Map<Object, Long> counts = new HashMap<>();

  public void add(Object value) {
    counts.merge(value, 1L, Long::sum);
  }

  /// Returns the number of different values.
  public int size() {
    return counts.size();
  }

  /// Returns up to `most` values with their counts, the commonest first. Ties are in the order of
  /// the values' text.
  public List<Map.Entry<Object, Long>> commonest(int most) {
    return counts.entrySet().stream()
        .sorted(
            Map.Entry.<Object, Long>comparingByValue()
                .reversed()
                .thenComparing(entry -> entry.getKey().toString()))
        .limit(most)
        .map(entry -> Map.entry(entry.getKey(), entry.getValue()))
        .toList();
  }

  /// Forgets all but the commonest `most` values.
  public void keepCommonest(int most) {
    counts
        .keySet()
        .retainAll(commonest(most).stream().map(Map.Entry::getKey).collect(Collectors.toSet()));
  }
}
