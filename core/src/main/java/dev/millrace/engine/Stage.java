package dev.millrace.engine;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What one stage has learnt and counted in a run. It outlives the stage's cursors, of which there
/// is one for each epoch of a `repeat` and each input of an `interleave`. Counters move once for
/// each chunk.
public final class Stage {
  private record Branch(int index, Class<?> operator) {}

  final @Nullable Stage consumer;
  final LongAdder elements = new LongAdder();

  /// Time in this stage's own work: all its time, less that in its inputs and that spent waiting.
  final LongAdder busyNanos = new LongAdder();

  final LongAdder waitNanos = new LongAdder();

  volatile int lanes;

  private final String name;
  private final Map<Branch, Stage> byBranch = new ConcurrentHashMap<>();
  private final Queue<Stage> inputs = new ConcurrentLinkedQueue<>();
  private final AtomicLong buffered = new AtomicLong();
  private final AtomicLong mostBuffered = new AtomicLong();
  private final ReentrantLock userCode = new ReentrantLock();
  private final Pace pace;
  private final int maxChunk;
  private volatile int parallelism = 1;
  private volatile boolean oneAtATime;
  private @Nullable Width width;

  Stage(@Nullable Stage consumer, String name, int maxChunk) {
    this.consumer = consumer;
    this.name = name;
    this.maxChunk = maxChunk;
    this.pace = new Pace(maxChunk);
  }

  Stage input(int index, Plan<?> plan) {
    return byBranch.computeIfAbsent(
        new Branch(index, plan.getClass()),
        _ -> {
          var input = new Stage(this, plan.describe(), maxChunk);
          inputs.add(input);
          return input;
        });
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
    oneAtATime = true;
    long began = System.nanoTime();
    userCode.lock();
    try {
      waited(System.nanoTime() - began);
      return calls.get();
    } finally {
      userCode.unlock();
    }
  }

  /// Moves time from work to waiting.
  public void waited(long nanos) {
    waitNanos.add(nanos);
    busyNanos.add(-nanos);
  }

  void addBuffered(long bytes) {
    mostBuffered.accumulateAndGet(buffered.addAndGet(bytes), Math::max);
  }

  /// Notes that this many of the stage's tasks, or of its inner datasets, have been under way at
  /// once.
  public void ranAtOnce(int count) {
    if (count > parallelism) {
      parallelism = count;
    }
  }

  /// Returns the stages before this one, each after its own inputs.
  public List<Stage> upstream() {
    return inputs.stream()
        .flatMap(input -> Stream.concat(input.upstream().stream(), Stream.of(input)))
        .toList();
  }

  public String name() {
    return name;
  }

  public long elements() {
    return elements.sum();
  }

  public long busyNanos() {
    return Math.max(0, busyNanos.sum());
  }

  public long waitNanos() {
    return waitNanos.sum();
  }

  public long mostBuffered() {
    return mostBuffered.get();
  }

  public int parallelism() {
    return parallelism;
  }

  public boolean isOneAtATime() {
    return oneAtATime;
  }
}
