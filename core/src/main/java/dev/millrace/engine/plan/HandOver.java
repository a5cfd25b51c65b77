package dev.millrace.engine.plan;

import java.lang.foreign.MemorySegment;

/// The last stage of a plan whose batches go to another process, as the stages before it see it.
/// That stage copies them, so a batch stage copies no more than it must.
public interface HandOver {
  /// Returns so many bytes of the memory that the batches go in, with any content. It never waits.
  MemorySegment allocate(long bytes);

  /// Is told that little of the pass is left to read, so that the cores are about to idle.
  void nearsEnd();
}
