package dev.millrace.engine.plan;

import java.lang.foreign.MemorySegment;

/// Memory that batches are handed over in. A plan that is opened with it ends in a stage that
/// writes them there, so its batch stage copies no more than it must.
public interface BatchMemory {
  /// Returns so many bytes, with any content. It never waits.
  MemorySegment allocate(long bytes);
}
