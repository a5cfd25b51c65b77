package dev.millrace.engine.chunk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.random.Keys;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChunkTest {
  private static final long FILE_KEY = 7;

  /// The later offsets are too far apart for one run.
  private static long offsetOf(int record) {
    return record < 200 ? 10L * record : (long) record << 31;
  }

  @Test
  void recordsKeepTheirOriginsWhetherAddedSinglyOrInBulk() {
    var singly = new Chunk<String>(0);
    var list = new RecordList<String>();
    for (int i = 0; i < 1000; i++) {
      list.add("record " + i, 500 + i, offsetOf(i));
      singly.addRecord("record " + i, Source.MEMORY, i, offsetOf(i), FILE_KEY);
    }
    list.renumber(-500);
    var inBulk = new Chunk<String>(0);
    inBulk.addRecords(list, 0, 3, Source.MEMORY, FILE_KEY);
    inBulk.addRecords(list, 3, 997, Source.MEMORY, FILE_KEY);
    for (int i = 0; i < 1000; i++) {
      for (Chunk<String> chunk : List.of(singly, inBulk)) {
        assertThat(chunk.get(i)).isEqualTo("record " + i);
        assertThat(chunk.record(i)).isEqualTo(i);
        assertThat(chunk.offset(i)).isEqualTo(offsetOf(i));
        assertThat(chunk.key(i)).isEqualTo(Keys.mix(FILE_KEY, i));
      }
    }
  }

  @Test
  void aKnownWeightReplacesTheEstimate() {
    var chunk = new Chunk<byte[]>(0);
    for (int i = 0; i < 100; i++) {
      chunk.add(new byte[1000], Source.MEMORY, i, 0, 0);
    }
    assertThat(chunk.bytes()).isBetween(100_000L, 110_000L);
    assertThat(chunk.endAt(100, 900_000).bytes()).isBetween(900_000L, 910_000L);
  }
}
