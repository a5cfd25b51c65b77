package dev.millrace.train.adapt;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Counts how often each value occurs.
@SuppressWarnings("serial") // Its values are texts and numbers.
public final class ValueCounts implements Serializable {
  /// The most words that a one-hot input has.
  public static final int LARGEST_VOCABULARY = 1000;

  private static final Comparator<Counter> COMMONEST_FIRST =
      (a, b) -> a.count != b.count ? Long.compare(b.count, a.count) : a.text().compareTo(b.text());

  private static final class Counter implements Serializable {
    final Object value;
    long count;
    private transient @Nullable String text;

    Counter(Object value) {
      this.value = value;
    }

    String text() {
      if (text == null) {
        text = value.toString();
      }
      return text;
    }
  }

  private final Map<Object, Counter> counts = new HashMap<>();

  private final List<Counter> counters = new ArrayList<>();

  public void addAll(ValueCounts other) {
    other.counters.forEach(counter -> add(counter.value, counter.count));
  }

  public void add(Object value) {
    add(value, 1);
  }

  private void add(Object value, long times) {
    Counter counter = counts.get(value);
    if (counter == null) {
      counter = new Counter(value);
      counts.put(value, counter);
      counters.add(counter);
    }
    counter.count += times;
  }

  public void forEach(Consumer<Object> action) {
    counters.forEach(counter -> action.accept(counter.value));
  }

  /// Returns the number of different values.
  public int size() {
    return counts.size();
  }

  /// Returns up to `most` values with their counts, the commonest first. Ties are in the order of
  /// the values' text.
  public List<Map.Entry<Object, Long>> commonest(int most) {
    return counters.stream()
        .sorted(COMMONEST_FIRST)
        .limit(most)
        .map(counter -> Map.entry(counter.value, counter.count))
        .toList();
  }

  /// Forgets all but the commonest `most` values.
  public void keepCommonest(int most) {
    if (counters.size() > most) {
      selectCommonest(most);
      List<Counter> rare = counters.subList(most, counters.size());
      rare.forEach(counter -> counts.remove(counter.value));
      rare.clear();
    }
  }

  /// Moves the commonest `most` counters to the front, by quickselect. A full sort would take most
  /// of the time of a survey.
  private void selectCommonest(int most) {
    var random = new SplittableRandom(0);
    int low = 0;
    int high = counters.size() - 1;
    while (low < high) {
      Collections.swap(counters, random.nextInt(low, high + 1), high);
      Counter pivot = counters.get(high);
      int place = low;
      for (int i = low; i < high; i++) {
        if (COMMONEST_FIRST.compare(counters.get(i), pivot) < 0) {
          Collections.swap(counters, i, place++);
        }
      }
      Collections.swap(counters, place, high);
      if (place < most) {
        low = place + 1;
      } else {
        high = place - 1;
      }
    }
  }
}
