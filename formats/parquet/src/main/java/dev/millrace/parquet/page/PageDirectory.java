package dev.millrace.parquet.page;

import dev.millrace.parquet.footer.ChunkPlace;
import dev.millrace.storage.RandomReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.parquet.format.Util;

/// Where the pages of one column chunk start, as far as anyone has seen. With it, a reader can
/// begin in the middle of a large chunk. It is thread-safe.
public final class PageDirectory {
  /// The start of a page.
  ///
  /// @param row how many rows begin before the page
  record Entry(long offset, long row) {}

  private final ConcurrentSkipListMap<Long, Long> offsets = new ConcurrentSkipListMap<>();
  private volatile boolean askedFile;

  void add(long offset, long row) {
    offsets.putIfAbsent(row, offset);
  }

  /// Returns the last known page that starts at or before `row`.
  Optional<Entry> before(long row) {
    return Optional.ofNullable(offsets.floorEntry(row))
        .map(page -> new Entry(page.getValue(), page.getKey()));
  }

  /// Adds the pages that the file lists, if it does.
  void addListed(ChunkPlace chunk, RandomReader file, long fileSize) throws IOException {
    if (!askedFile
        && chunk.offsetIndexBytes() > 0
        && chunk.offsetIndexBytes() <= chunk.storedBytes()
        && chunk.offsetIndex() > 0
        && chunk.offsetIndex() <= fileSize - chunk.offsetIndexBytes()) {
      var bytes = new byte[chunk.offsetIndexBytes()];
      file.read(chunk.offsetIndex(), bytes);
      try {
        Util.readOffsetIndex(new ByteArrayInputStream(bytes)).page_locations.stream()
            .filter(page -> page.offset >= chunk.start() && page.offset < chunk.end())
            .forEach(page -> add(page.offset, page.first_row_index));
      } catch (IOException | RuntimeException | StackOverflowError _) {
        // The pages' own headers say the same, more slowly.
      }
      askedFile = true;
    }
  }
}
