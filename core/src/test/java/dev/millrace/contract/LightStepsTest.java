package dev.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.engine.CpuPool;
import dev.millrace.engine.Iteration;
import dev.millrace.engine.Position;
import dev.millrace.operator.Step;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/// Steps that cost little leave a pool of all the cores, in mid-pass, for virtual threads.
class LightStepsTest {
  private static final int CORES = Runtime.getRuntime().availableProcessors();
  private static final int COUNT = 400_000;

  private static Configuration onPoolOf(int threads) {
    return new Configuration(new CpuPool(threads), 8192, true);
  }

  private static <B> Step<Long, B> step(Function<Long, B> function) {
    return Step.of("light", "", false, function);
  }

  @Test
  void orderAndFailuresKeepTheirPlace() {
    Iteration<Long> pass =
        onPoolOf(CORES)
            .open(Dataset.range(2 * COUNT).map(step(x -> x + 0 / (COUNT - x))), Position.START);
    long inPlace = 0;
    while (inPlace < COUNT && pass.next() == inPlace) {
      inPlace++;
    }
    assertThat(inPlace).isEqualTo(COUNT);
    assertThatThrownBy(pass::next).hasRootCauseInstanceOf(ArithmeticException.class);
    assertThat(pass.run().isClean()).isTrue();
  }

  @Test
  void anEarlyCloseLeavesNothingOpen() {
    Dataset<Long> endless = Dataset.counter(0, 1).map(step(x -> -x));
    for (int taken = COUNT / 8; taken <= COUNT; taken *= 2) {
      assertThat(onPoolOf(CORES).drain(endless.take(taken), Position.START).getLast())
          .isEqualTo(1L - taken);
    }
  }

  @Test
  void aPoolOfAnotherSizeIsALimit() {
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    onPoolOf(CORES + 1)
        .drain(
            Dataset.range(COUNT).map(step(_ -> threads.add(Thread.currentThread()))),
            Position.START);
    assertThat(threads).hasSizeBetween(1, CORES + 1).noneMatch(Thread::isVirtual);
  }
}
