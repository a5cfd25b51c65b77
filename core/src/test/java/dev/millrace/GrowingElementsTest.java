package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/// Elements that turn large after many small ones stay within the budget, and in their places.
class GrowingElementsTest {
  private static final int SMALL = 20_000;
  private static final int LARGE = 300;

  private final AtomicInteger largeMade = new AtomicInteger();

  private long[] grow(long number) {
    largeMade.addAndGet(number < SMALL ? 0 : 1);
    var values = new long[number < SMALL ? 1 : 1 << 17];
    values[0] = number;
    return values;
  }

  private <T> void check(Dataset<T> elements, Function<T, List<long[]>> members) {
    Dataset<T> dataset = elements.withMemoryBudget(16 << 20);
    largeMade.set(0);
    long next = 0;
    long resumeAt = -1;
    InputCheckpoint checkpoint = null;
    try (DatasetIterator<T> pass = dataset.iterator()) {
      while (pass.hasNext()) {
        for (long[] values : members.apply(pass.next())) {
          assertThat(values[0]).isEqualTo(next++);
        }
        assertThat(largeMade.get() - Math.max(0, next - SMALL))
            .as("megabytes made ahead")
            .isLessThan(LARGE / 2);
        if (checkpoint == null && next > SMALL + 40) {
          checkpoint = pass.checkpoint();
          resumeAt = next;
        }
      }
    }
    assertThat(next).isEqualTo(SMALL + LARGE);
    try (DatasetIterator<T> pass = dataset.iterator()) {
      pass.restore(checkpoint);
      assertThat(members.apply(pass.next()).getFirst()[0]).isEqualTo(resumeAt);
    }
  }

  @Test
  void inEveryKindOfMap() {
    Dataset<Long> numbers = Dataset.range(SMALL + LARGE);
    check(numbers.map(this::grow), List::of);
    check(numbers.map(this::grow, Parallelism.of(2)), List::of);
    check(numbers.map(this::grow, Parallelism.of(2)).batch(3), batch -> batch);
  }
}
