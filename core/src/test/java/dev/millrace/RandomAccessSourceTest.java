package dev.millrace;

import static dev.millrace.Parallelism.AUTOTUNE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RandomAccessSourceTest {
  private record Squares(long size, String fingerprint, List<Long> read)
      implements RandomAccessSource<Long> {
    Squares(long size, String fingerprint) {
      this(size, fingerprint, Collections.synchronizedList(new ArrayList<>()));
    }

    @Override
    public Long get(long index) throws IOException {
      if (index == 1000) {
        throw new IOException("the row is locked");
      }
      read.add(index);
      return index * index;
    }
  }

  @Test
  void aWorkerReadsOnlyItsOwnRowsOfAGlobalShuffle() {
    var source = new Squares(100, "v1");
    List<Long> all = Dataset.fromSource(new Squares(100, "v1")).globalShuffle().toList();
    assertThat(all).isEqualTo(Dataset.range(100).globalShuffle().map(x -> x * x).toList());
    List<Share<Long>> shares =
        new InputContext(1, 2)
            .share(Dataset.fromSource(source, AUTOTUNE).globalShuffle().batch(10))
            .toList();
    assertThat(shares.getFirst().batch()).isEqualTo(all.subList(5, 10));
    assertThat(source.read).hasSize(50);
  }

  @Test
  void aResumeReadsNothingAgainAndRefusesAnotherFingerprint() {
    var source = new Squares(100, "v1");
    try (var first = Dataset.fromSource(new Squares(100, "v1")).globalShuffle().iterator();
        var second = Dataset.fromSource(source).globalShuffle().iterator();
        var other = Dataset.fromSource(new Squares(100, "v2")).globalShuffle().iterator()) {
      IntStream.range(0, 90).forEach(_ -> first.next());
      second.restore(first.checkpoint());
      assertThatThrownBy(() -> other.restore(first.checkpoint()))
          .hasMessageContaining("differs at 'fromSource(100)'");
      var rest = new ArrayList<Long>();
      first.forEachRemaining(rest::add);
      assertThat(second).toIterable().containsExactlyElementsOf(rest);
      assertThat(source.read).hasSize(10);
    }
  }

  @Test
  void aBlockShuffleReadsNeighboursTogether() {
    var source = new Squares(100, "v1");
    assertThat(Dataset.fromSource(source).blockShuffle(10, 3).toList())
        .doesNotHaveDuplicates()
        .hasSize(100);
    assertThat(
            IntStream.range(1, 100)
                .filter(i -> source.read.get(i) != source.read.get(i - 1) + 1)
                .count())
        .isLessThan(10);
  }

  @Test
  void aFailureNamesTheElementAndCanBeSkipped() {
    Dataset<Long> squares = Dataset.fromSource(new Squares(1002, "v1"));
    assertThatThrownBy(squares::count)
        .hasMessageContainingAll("element 1000", "the row is locked")
        .hasRootCauseInstanceOf(IOException.class);
    assertThat(squares.skipErrors(1, _ -> {}).count()).isEqualTo(1001);
    assertThatThrownBy(() -> Dataset.fromSource(new Squares(-2, "v1")))
        .hasMessageContaining("size must be 0 or more");
  }
}
