package dev.millrace.engine;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// What one stage has learnt in a run. It outlives the stage's cursors, of which there is one for
/// each epoch of a `repeat` and each input of an `interleave`.
public final class Stage {
  private record Branch(int index, Class<?> operator) {}

  private final Map<Branch, Stage> inputs = new ConcurrentHashMap<>();
  private final ReentrantLock userCode = new ReentrantLock();
  private final Pace pace;
  private final int maxChunk;
  private @Nullable Width width;

  Stage(int maxChunk) {
    this.maxChunk = maxChunk;
    this.pace = new Pace(maxChunk);
  }

  Stage input(int index, Plan<?> plan) {
    return inputs.computeIfAbsent(new Branch(index, plan.getClass()), _ -> new Stage(maxChunk));
  }

  public Pace pace() {
    return pace;
  }

  /// Returns the stage's tuned width, which starts as `initial` says.
  public synchronized Width width(Supplier<Width> initial) {
    if (width == null) {
      width = initial.get();
    }
    return width;
  }

  /// Runs a chunk's worth of calls to a lambda that was not declared thread-safe. Cursors of the
  /// same stage, as inside an interleave, take turns.
  public <T> T alone(Supplier<T> calls) {
    userCode.lock();
    try {
      return calls.get();
    } finally {
      userCode.unlock();
    }
  }
}
