package dev.millrace.operator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Dataset;
import dev.millrace.InputCheckpoint;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.memory.RecordStore;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LargeRecordsTest {
  /// Most are large enough to wait off the heap.
  private static byte[] record(long number) {
    var bytes = new byte[number % 7 == 3 ? 10 : 30_000 + (int) number * 13];
    new Random(number).nextBytes(bytes);
    return bytes;
  }

  @Test
  void aShuffleGivesThemWholeInItsUsualOrderAndResumes() {
    List<Long> order = Dataset.range(1500).shuffle(600).toList();
    Dataset<byte[]> records = Dataset.range(1500).map(LargeRecordsTest::record).shuffle(600);
    InputCheckpoint middle = null;
    try (var pass = records.iterator(0)) {
      for (int i = 0; i < order.size(); i++) {
        middle = i == 800 ? pass.checkpoint() : middle;
        assertThat(Arrays.equals(pass.next(), record(order.get(i)))).isTrue();
      }
      assertThat(pass.hasNext()).isFalse();
    }
    try (var pass = records.iterator(0)) {
      pass.restore(middle);
      assertThat(pass.next()).isEqualTo(record(order.get(800)));
    }
  }

  @Test
  void aStoreHoldsNoArrayOfTheirs() {
    var chunk = new Chunk<byte[]>(1);
    chunk.add(record(1), Source.MEMORY, 0, 0, 0);
    try (var store = new RecordStore()) {
      Chunk<byte[]> stored = store.put(chunk, 0);
      assertThat(stored.raw(0)).isNotInstanceOf(byte[].class);
      assertThat(store.take(stored).get(0)).isEqualTo(record(1));
    }
    assertThat(RecordStore.suits(record(1), 600)).isTrue();
  }
}
