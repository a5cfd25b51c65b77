package dev.millrace.engine.stage;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.tuning.ChunkSizer;
import dev.millrace.engine.tuning.InFlightLimit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What one stage has counted and learnt during a pass.
///
/// It outlives the stage's cursors: a `repeat` opens a new cursor for each epoch, and an
/// `interleave` one for each inner dataset. The counters change once for each chunk.
public final class StageState {
  private final @Nullable StageState consumer;
  private final String name;
  private final ChunkSizer chunkSizer;
  private final StageLimits limits;
  private final Function<StageState, Optional<String>> speedAdvice;

  private final Map<Object, StageState> inputsByKey = new ConcurrentHashMap<>();
  private final Queue<StageState> inputs = new ConcurrentLinkedQueue<>();

  private final LongAdder elements = new LongAdder();

  /// Time in this stage's own work: all of its time, less the time in its inputs and the time spent
  /// waiting.
  private final LongAdder busyNanos = new LongAdder();

  private final LongAdder waitNanos = new LongAdder();
  private final AtomicLong buffered = new AtomicLong();
  private final AtomicLong mostBuffered = new AtomicLong();
  private volatile int parallelism = 1;
  private volatile int innerDatasetsAtOnce;
  private volatile boolean oneAtATime;
  private @Nullable InFlightLimit inFlightLimit;

  /// Makes the state of a stage that feeds `consumer`, which is null for the user's own loop.
  public StageState(
      @Nullable StageState consumer,
      String name,
      int maxChunk,
      StageLimits limits,
      Function<StageState, Optional<String>> speedAdvice) {
    this.consumer = consumer;
    this.name = name;
    this.chunkSizer = new ChunkSizer(maxChunk);
    this.limits = limits;
    this.speedAdvice = speedAdvice;
  }

  /// Returns the state of the input that `key` stands for, which `create` makes on first use.
  public StageState input(Object key, Supplier<StageState> create) {
    return inputsByKey.computeIfAbsent(
        key,
        _ -> {
          StageState input = create.get();
          inputs.add(input);
          return input;
        });
  }

  public ChunkSizer chunkSizer() {
    return chunkSizer;
  }

  public StageLimits limits() {
    return limits;
  }

  /// Returns the stage's limit on work in flight, which `initial` makes on first use.
  public synchronized InFlightLimit inFlightLimit(Supplier<InFlightLimit> initial) {
    if (inFlightLimit == null) {
      inFlightLimit = initial.get();
    }
    return inFlightLimit;
  }

  /// Runs `calls` to a function that was not declared thread-safe. All cursors of the stage take
  /// turns.
  public <T> T oneAtATime(Supplier<T> calls) {
    oneAtATime = true;
    long began = System.nanoTime();
    limits.sequentialCalls.lock();
    try {
      waited(System.nanoTime() - began);
      return calls.get();
    } finally {
      limits.sequentialCalls.unlock();
    }
  }

  /// Notes that the consumer got `count` elements, and spent `nanos` in this stage for them.
  public void delivered(int count, long nanos) {
    elements.add(count);
    busyNanos.add(nanos);
    requireNonNull(consumer).busyNanos.add(-nanos);
  }

  /// Adds time that another thread has worked for this stage.
  public void worked(long nanos) {
    busyNanos.add(nanos);
  }

  /// Counts time that was taken for work as waiting instead.
  public void waited(long nanos) {
    waitNanos.add(nanos);
    busyNanos.add(-nanos);
  }

  public void addBuffered(long bytes) {
    mostBuffered.accumulateAndGet(buffered.addAndGet(bytes), Math::max);
  }

  /// Notes that `count` of the stage's tasks or inner datasets have been under way at once.
  public void ranAtOnce(int count) {
    if (count > parallelism) {
      parallelism = count;
    }
  }

  /// Says how many of this stage's inner datasets will be read at once.
  public void readsInnerDatasets(int atOnce) {
    innerDatasetsAtOnce = atOnce;
  }

  /// Returns the most inner datasets that any later stage reads at once.
  public int innerDatasetsDownstream() {
    int most = 0;
    for (StageState next = consumer; next != null; next = next.consumer) {
      most = Math.max(most, next.innerDatasetsAtOnce);
    }
    return most;
  }

  /// Returns the stages before this one, each after its own inputs.
  public List<StageState> upstream() {
    return inputs.stream()
        .flatMap(input -> Stream.concat(input.upstream().stream(), Stream.of(input)))
        .toList();
  }

  /// Returns the stage's own advice for when it is the bottleneck.
  public Optional<String> speedAdvice() {
    return speedAdvice.apply(this);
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

  /// For the user's own loop, returns the time that it has spent asking for elements.
  public long askingNanos() {
    return -busyNanos.sum();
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
