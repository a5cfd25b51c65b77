package dev.millrace.loader.tokens;

import dev.millrace.format.index.Finding;
import dev.millrace.storage.DataFile;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/// The lengths of one source's slabs, as far as any rank or run has found them. They are only a
/// cache. It is thread-safe.
final class KeptLengths {
  private static final long MOST_IN_MEMORY = 64 << 20;

  /// Less than this is tokenised again sooner than ranks could share the work.
  private static final long LEAST_KEPT_BYTES = 32 << 10;

  private record Key(int unit, int number) {}

  private final Slabs slabs;
  private final String question;
  private final boolean isTrifling;
  private final LinkedHashMap<Key, Lengths> recent = new LinkedHashMap<>(16, 0.75f, true);
  private long bytes;

  /// The number of slabs in each stream whose end has been seen.
  private final Map<Integer, Integer> counts = new ConcurrentHashMap<>();

  /// Takes all that decides the lengths, or empty if that is not known.
  KeptLengths(Slabs slabs, Optional<String> question, long sourceBytes) {
    this.slabs = slabs;
    this.question = question.orElse("");
    this.isTrifling = question.isEmpty() || sourceBytes < LEAST_KEPT_BYTES;
  }

  /// Returns whether other ranks can see what this one finds.
  boolean isShared() {
    return !isTrifling;
  }

  Finding finding(String what, List<DataFile> files) {
    return new Finding(question + what, files, isTrifling);
  }

  Finding ofSlab(int unit, int number) {
    return finding(slabs.idOf(unit) + number, slabs.filesOf(unit));
  }

  /// Returns the finding of a stream's number of slabs.
  Finding ofCount(int unit) {
    return finding(slabs.idOf(unit) + "slabs", slabs.filesOf(unit));
  }

  Optional<Lengths> find(int unit, int number) {
    if (number >= counts.getOrDefault(unit, Integer.MAX_VALUE)) {
      return Optional.of(Lengths.NONE);
    }
    Optional<Lengths> found =
        remembered(new Key(unit, number))
            .or(() -> slabs.stated(unit))
            .or(() ->
                isTrifling ? Optional.empty() : ofSlab(unit, number).find().map(Lengths::fromList));
    if (found.isEmpty() && slabs.isStreamed() && !isTrifling) {
      return ofCount(unit)
          .find()
          .filter(count -> number >= (Integer) count.getFirst())
          .map(_ -> Lengths.NONE);
    }
    found.ifPresent(lengths -> remember(unit, number, lengths));
    return found;
  }

  void keep(int unit, int number, Lengths lengths) {
    remember(unit, number, lengths);
    if (!isTrifling) {
      ofSlab(unit, number).keep(lengths.toList());
    }
  }

  private synchronized Optional<Lengths> remembered(Key key) {
    return Optional.ofNullable(recent.get(key));
  }

  synchronized void remember(int unit, int number, Lengths lengths) {
    if (lengths.isLast() && slabs.isStreamed()) {
      counts.merge(unit, number + 1, Math::min);
    }
    bytes += recent.putIfAbsent(new Key(unit, number), lengths) == null ? lengths.bytes() : 0;
    while (bytes > MOST_IN_MEMORY) {
      bytes -= recent.pollFirstEntry().getValue().bytes();
    }
  }
}
