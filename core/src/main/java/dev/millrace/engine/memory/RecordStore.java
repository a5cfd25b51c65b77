package dev.millrace.engine.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.tensor.columns.Sized;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Keeps large records off the heap while they wait in a buffer. One thread uses it at a time.
///
/// On the heap, the garbage collector would copy each of them several times, and then find it dead
/// in its old generation. G1 answers that by growing the heap to many times the buffer's size.
public final class RecordStore implements AutoCloseable {
  /// For a smaller record, or fewer bytes in all, the two copies would cost more than they save.
  private static final int LEAST_RECORD = 16 << 10;

  private static final long LEAST_BYTES = 16 << 20;

  private static final int PAGE = 8 << 10;
  private static final int PAGES_IN_A_SLAB = 512;

  /// A record, in pages that need not follow each other.
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Stored(int[] pages, int length) implements Sized {
    @Override
    public long bytes() {
      return length;
    }
  }

  private final List<MemorySegment> slabs = new ArrayList<>();
  private @Nullable Arena arena;
  private int[] free = {};
  private int freeCount;

  /// Returns whether a buffer of `count` elements like `element` should use a store.
  public static boolean suits(Object element, long count) {
    return element instanceof byte[] bytes
        && bytes.length >= LEAST_RECORD
        && bytes.length * count >= LEAST_BYTES;
  }

  /// Returns the same chunk, in which each large record from `first` on stands for a stored one.
  public <T> Chunk<T> put(Chunk<T> chunk, int first) {
    var values = new Object[chunk.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] =
          i >= first && chunk.raw(i) instanceof byte[] bytes && bytes.length >= LEAST_RECORD
              ? put(bytes)
              : chunk.raw(i);
    }
    return chunk.withValues(values);
  }

  /// Returns the same chunk with its stored records taken out again.
  public <T> Chunk<T> take(Chunk<T> chunk) {
    var values = new Object[chunk.size()];
    Arrays.setAll(values, i -> chunk.raw(i) instanceof Stored stored ? take(stored) : chunk.raw(i));
    return chunk.withValues(values);
  }

  public boolean isInUse() {
    return arena != null;
  }

  private Stored put(byte[] bytes) {
    var pages = new int[Math.ceilDiv(bytes.length, PAGE)];
    for (int p = 0; p < pages.length; p++) {
      pages[p] = freePage();
      MemorySegment.copy(
          bytes,
          p * PAGE,
          slabOf(pages[p]),
          JAVA_BYTE,
          offsetOf(pages[p]),
          Math.min(PAGE, bytes.length - p * PAGE));
    }
    return new Stored(pages, bytes.length);
  }

  private byte[] take(Stored stored) {
    var bytes = new byte[stored.length];
    for (int p = stored.pages.length - 1; p >= 0; p--) {
      int page = stored.pages[p];
      MemorySegment.copy(
          slabOf(page),
          JAVA_BYTE,
          offsetOf(page),
          bytes,
          p * PAGE,
          Math.min(PAGE, bytes.length - p * PAGE));
      free[freeCount++] = page;
    }
    return bytes;
  }

  private MemorySegment slabOf(int page) {
    return slabs.get(page / PAGES_IN_A_SLAB);
  }

  private static long offsetOf(int page) {
    return (long) (page % PAGES_IN_A_SLAB) * PAGE;
  }

  @SuppressWarnings("MustBeClosedChecker") // It is closed with this store.
  private int freePage() {
    if (freeCount == 0) {
      arena = arena != null ? arena : Arena.ofShared();
      slabs.add(arena.allocate((long) PAGES_IN_A_SLAB * PAGE));
      int pages = slabs.size() * PAGES_IN_A_SLAB;
      free = free.length >= pages ? free : new int[2 * pages];
      for (; freeCount < PAGES_IN_A_SLAB; freeCount++) {
        free[freeCount] = pages - 1 - freeCount;
      }
    }
    return free[--freeCount];
  }

  @Override
  public void close() {
    if (arena != null) {
      arena.close();
    }
  }
}
