package dev.millrace.parquet.page;

import dev.millrace.error.DataException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.apache.parquet.format.Util;

/// Reads the pages of one column chunk from its file.
final class PageSource {
  /// A page is held twice over while it is decompressed.
  private static final long LARGEST_PAGE =
      Math.min(Integer.MAX_VALUE - 16, Runtime.getRuntime().maxMemory() / 4);

  /// Enough for most headers. A header may also hold the page's least and greatest values.
  private static final int HEADER_GUESS = 256;

  private static final int LARGEST_HEADER = 16 << 20;
  private static final long MOST_BYTES_AHEAD = 32 << 20;
  private static final ChunkAccess.Extent NOTHING = new ChunkAccess.Extent(0, new byte[0]);

  private record Early(StoredPage page, CompletableFuture<StoredPage.Plain> plain) {}

  private final ChunkAccess chunk;
  private final Deque<Early> early = new ArrayDeque<>();
  private ChunkAccess.Extent buffer = NOTHING;
  private long bytesAhead;

  PageSource(ChunkAccess chunk) {
    this.chunk = chunk;
  }

  static void requireHoldable(long bytes) {
    if (bytes > LARGEST_PAGE) {
      throw new DataException(
          "a page or a row needs "
              + bytes
              + " bytes, and the limit is "
              + LARGEST_PAGE
              + " (2 GiB, or a quarter of -Xmx)");
    }
  }

  /// Returns the page whose header starts at `offset`.
  StoredPage header(long offset) throws IOException {
    if (!early.isEmpty() && early.getFirst().page.offset() == offset) {
      return early.getFirst().page;
    }
    long left = chunk.fileSize() - offset;
    for (int guess = HEADER_GUESS; ; guess *= 16) {
      int count =
          (int) Math.min(guess, guess == HEADER_GUESS ? chunk.place().end() - offset : left);
      int from = fetch(offset, count, 0);
      var in = new ByteArrayInputStream(buffer.bytes(), from, count);
      try {
        var page = new StoredPage(Util.readPageHeader(in), offset, offset + count - in.available());
        if (page.isValid() && page.end() <= chunk.fileSize()) {
          return page;
        }
      } catch (IOException | RuntimeException | StackOverflowError _) {
        if (in.available() == 0 && count < left && guess < LARGEST_HEADER) {
          continue;
        }
      }
      throw new DataException("the header of the page at offset " + offset + " is damaged");
    }
  }

  /// Returns the bytes of `page`, verified and decompressed.
  StoredPage.Plain open(StoredPage page) throws IOException {
    while (!early.isEmpty() && early.getFirst().page.offset() < page.offset()) {
      takeEarly();
    }
    Early ready =
        !early.isEmpty() && early.getFirst().page.offset() == page.offset() ? takeEarly() : null;
    Supplier<StoredPage.Plain> work = ready == null ? opener(page) : () -> finished(ready.plain);
    if (page.isData()) {
      readAhead(early.isEmpty() ? page : early.getLast().page);
    }
    return work.get();
  }

  private Early takeEarly() {
    Early first = early.removeFirst();
    bytesAhead -= first.page.header().uncompressed_page_size;
    return first;
  }

  private static StoredPage.Plain finished(CompletableFuture<StoredPage.Plain> page) {
    try {
      return page.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  private Supplier<StoredPage.Plain> opener(StoredPage page) throws IOException {
    int size = page.header().compressed_page_size;
    requireHoldable(Math.max(size, page.header().uncompressed_page_size));
    if (size <= chunk.leastRead() || chunk.extents() != null || buffer.holds(page.body(), size)) {
      int from = fetch(page.body(), size, Math.max(HEADER_GUESS, chunk.leastRead() - size));
      byte[] stored = buffer.bytes();
      return () -> page.open(chunk.leaf(), chunk.place().codec(), stored, from);
    }
    // The next page's header comes with the same read.
    int length =
        Math.clamp(
            chunk.place().end() - page.body(),
            size,
            (int) Math.min(Integer.MAX_VALUE - 8, (long) size + HEADER_GUESS));
    byte[] stored = PageBuffers.take(length);
    chunk.file().read(page.body(), stored, length);
    buffer = new ChunkAccess.Extent(page.end(), Arrays.copyOfRange(stored, size, length));
    return () -> {
      StoredPage.Plain plain = page.open(chunk.leaf(), chunk.place().codec(), stored, 0);
      PageBuffers.give(stored);
      return plain;
    };
  }

  private void readAhead(StoredPage after) throws IOException {
    try {
      for (StoredPage last = after;
          early.size() < chunk.pagesAhead().getAsInt() && last.end() < chunk.place().end(); ) {
        last = header(last.end());
        if (bytesAhead + last.header().uncompressed_page_size > MOST_BYTES_AHEAD) {
          return;
        }
        early.addLast(
            new Early(
                last, CompletableFuture.supplyAsync(opener(last), Thread::startVirtualThread)));
        bytesAhead += last.header().uncompressed_page_size;
      }
    } catch (DataException _) {
      // It is met again when that page's turn comes.
    }
  }

  /// Makes the buffer hold `count` bytes from `offset`, and returns their index. If it must read,
  /// it reads up to `more` bytes of the chunk after them too.
  private int fetch(long offset, int count, int more) throws IOException {
    if (!buffer.holds(offset, count) && chunk.extents() != null) {
      buffer = chunk.extents().get();
    }
    if (!buffer.holds(offset, count)) {
      var bytes =
          new byte
              [Math.clamp(
                  chunk.place().end() - offset,
                  count,
                  (int) Math.min(Integer.MAX_VALUE - 8, (long) count + more))];
      chunk.file().read(offset, bytes);
      buffer = new ChunkAccess.Extent(offset, bytes);
    }
    return (int) (offset - buffer.start());
  }
}
