package dev.millrace.python;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.plan.HandOver;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/// The segments that one pass has taken from the [Ring], and has not yet given to Python.
final class Loan implements HandOver, AutoCloseable {
  private final Ring ring;
  private final CompletableFuture<Boolean> end = new CompletableFuture<>();
  private final Map<Long, Ring.Segment> byAddress = new ConcurrentHashMap<>();

  Loan(Ring ring) {
    this.ring = ring;
  }

  @Override
  public MemorySegment allocate(long bytes) {
    Ring.Segment segment = ring.take(bytes);
    byAddress.put(segment.memory().address(), segment);
    return segment.memory().asSlice(0, bytes);
  }

  @Override
  public void nearsEnd() {
    end.complete(true);
  }

  /// Returns what completes once little of the pass is left to read.
  CompletableFuture<?> nearEnd() {
    return end;
  }

  /// Returns the segment of some memory that was allocated. The caller now answers for it.
  Ring.Segment passOn(MemorySegment memory) {
    return requireNonNull(byAddress.remove(memory.address()));
  }

  void giveBack(MemorySegment memory) {
    ring.free(passOn(memory).number());
  }

  /// Frees what is left. The pass must have been closed.
  @Override
  public void close() {
    List.copyOf(byAddress.values()).forEach(segment -> giveBack(segment.memory()));
  }
}
