package dev.millrace.python;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/// One file of shared memory, which holds one group of batches at a time. It grows as they need.
final class Slot {
  /// Arrays start at a cache line, which suits every type.
  private static final int ALIGNMENT = 64;

  final int number;
  private final FileChannel file;
  private @Nullable Arena arena;
  private MemorySegment memory = MemorySegment.NULL;
  private long used;

  Slot(int number, Path path) throws IOException {
    this.number = number;
    this.file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
  }

  void clear() {
    used = 0;
  }

  long used() {
    return used;
  }

  /// Returns the memory, which is valid until the next [#allocate].
  MemorySegment memory() {
    return memory;
  }

  /// Returns the offset of so many unused bytes.
  @SuppressWarnings("MustBeClosedChecker") // The next arena, or the end of the process, closes it.
  long allocate(long bytes) throws IOException {
    long start = Math.ceilDiv(used, ALIGNMENT) * ALIGNMENT;
    used = start + bytes;
    if (used > memory.byteSize()) {
      if (arena != null) {
        arena.close();
      }
      arena = Arena.ofShared();
      // Pages that are never written take no memory.
      memory = file.map(FileChannel.MapMode.READ_WRITE, 0, Math.max(1 << 20, 2 * used), arena);
    }
    return start;
  }
}
