package dev.millrace.train.adapt;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class ValueCountsTest {
  @Test
  void keepsTheValuesThatSortingWouldPutFirst() {
    var random = new SplittableRandom(1);
    for (int most : new int[] {0, 1, 7, 100, 399, 5000}) {
      var counts = new ValueCounts();
      random.longs(1000, 0, 400).forEach(counts::add);
      var expected = counts.commonest(most);
      counts.keepCommonest(most);
      assertThat(counts.commonest(Integer.MAX_VALUE)).isEqualTo(expected);
      assertThat(counts.size()).isEqualTo(expected.size());
    }
  }
}
