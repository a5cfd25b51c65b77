package dev.millrace.engine.audit;

import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/// A set of records, at one bit each. It is thread-safe.
final class RecordSet {
  private static final int PAGE_BITS = 20;

  /// Each page holds 2^20 numbers of one group.
  private final Map<RecordKey, BitSet> pages = new LinkedHashMap<>();

  /// Adds a record, and returns false if it was there already.
  synchronized boolean add(RecordKey record) {
    BitSet page =
        pages.computeIfAbsent(
            new RecordKey(record.group(), record.number() >>> PAGE_BITS), _ -> new BitSet());
    int bit = (int) (record.number() & ((1 << PAGE_BITS) - 1));
    boolean isNew = !page.get(bit);
    page.set(bit);
    return isNew;
  }

  /// Removes the records of `other`, which nobody may add to any more.
  synchronized void removeAll(RecordSet other) {
    pages.forEach((key, page) -> page.andNot(other.pages.getOrDefault(key, new BitSet())));
  }

  synchronized long size() {
    return pages.values().stream().mapToLong(BitSet::cardinality).sum();
  }

  synchronized Optional<RecordKey> first() {
    return pages.entrySet().stream()
        .filter(page -> !page.getValue().isEmpty())
        .findFirst()
        .map(page ->
            new RecordKey(
                page.getKey().group(),
                (page.getKey().number() << PAGE_BITS) + page.getValue().nextSetBit(0)));
  }
}
