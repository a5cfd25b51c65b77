package dev.millrace.python;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;

/// The segments of the one file of memory that this process shares with Python. A segment keeps its
/// place and its size, so Python maps and pins it only once.
///
/// A segment is made when none is free, so [#take] never waits. Their number is bounded all the
/// same: a pass works only so far ahead, and Python copies batches once the user keeps several.
final class Ring {
  /// A multiple of every page size.
  private static final long GRAIN = 1 << 16;

  /// A segment is used for no smaller part of its size.
  private static final int MOST_WASTE = 8;

  /// Some of the shared memory.
  ///
  /// @param offset its place in the file
  record Segment(int number, long offset, MemorySegment memory) {}

  private final Path file;
  private final List<Segment> all = new ArrayList<>();

  /// The one that was freed last comes first, so that those in use stay few and in the cache.
  private final Deque<Segment> free = new ArrayDeque<>();

  private long end;

  Ring(Path file) {
    this.file = file;
  }

  synchronized Segment take(long bytes) {
    for (Iterator<Segment> each = free.iterator(); each.hasNext(); ) {
      Segment segment = each.next();
      long size = segment.memory.byteSize();
      if (size >= bytes && size <= MOST_WASTE * Math.max(bytes, GRAIN)) {
        each.remove();
        return segment;
      }
    }
    // With four sizes to each doubling, batches that vary soon find segments that fit.
    long step = Math.max(GRAIN, Long.highestOneBit(bytes) / 4);
    long size = Math.max(1, Math.ceilDiv(bytes, step)) * step;
    // An interrupt would close a channel that was kept.
    try (var channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      all.add(
          new Segment(
              all.size(),
              end,
              channel.map(FileChannel.MapMode.READ_WRITE, end, size, Arena.global())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    end += size;
    return all.getLast();
  }

  synchronized void free(int number) {
    free.addFirst(all.get(number));
  }
}
