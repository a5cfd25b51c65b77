package dev.millrace.engine;

import dev.millrace.error.Origin;
import dev.millrace.storage.DataFile;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/// A set of records, by file and record number, at one bit each. It is thread-safe.
public final class Ledger {
  private static final int PAGE_BITS = 20;

  private record Page(Source source, long number) {}

  private final Map<Page, BitSet> pages = new LinkedHashMap<>();
  private final Map<DataFile, Boolean> readToEnd = new LinkedHashMap<>();

  /// Adds a chunk's records, and returns the index of the first that was there already, or -1.
  public synchronized int add(Chunk<?> chunk) {
    int repeated = -1;
    for (int i = 0; i < chunk.size(); i++) {
      BitSet page =
          pages.computeIfAbsent(
              new Page(chunk.source(i), chunk.record(i) >>> PAGE_BITS), _ -> new BitSet());
      int bit = (int) (chunk.record(i) & ((1 << PAGE_BITS) - 1));
      repeated = repeated < 0 && page.get(bit) && !chunk.isFault(i) ? i : repeated;
      page.set(bit);
    }
    return repeated;
  }

  /// Notes that a reader is in a file, or has reached its end.
  public synchronized void reading(DataFile file, boolean ended) {
    readToEnd.merge(file, ended, Boolean::logicalOr);
  }

  public synchronized boolean isOpened(DataFile file) {
    return readToEnd.containsKey(file);
  }

  /// Returns a file that was opened and not read to its end.
  public synchronized Optional<DataFile> unfinished() {
    return readToEnd.keySet().stream()
        .filter(file -> !readToEnd.getOrDefault(file, true))
        .findFirst();
  }

  /// The first of `count` records.
  public record Missing(Origin first, long count) {}

  /// Returns the records that are here and not in `other`, to which nobody adds any more.
  public synchronized Optional<Missing> notIn(Ledger other) {
    Origin first = null;
    long count = 0;
    for (Map.Entry<Page, BitSet> page : pages.entrySet()) {
      var left = (BitSet) page.getValue().clone();
      left.andNot(other.pages.getOrDefault(page.getKey(), new BitSet()));
      if (first == null && !left.isEmpty()) {
        Origin at =
            page.getKey()
                .source
                .origin((page.getKey().number << PAGE_BITS) + left.nextSetBit(0), 0);
        first = new Origin(at.file(), at.record(), at.line(), OptionalLong.empty());
      }
      count += left.cardinality();
    }
    return first == null ? Optional.empty() : Optional.of(new Missing(first, count));
  }
}
