package dev.millrace.format.index;

import dev.millrace.codec.bytes.Content;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.FileVersions;
import dev.millrace.engine.plan.NumberedPlan;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.threads.Futures;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.error.DamagedStreamException;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.records.RecordSplitter;
import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;

/// The records of some files as [Reference]s, which can be reordered and divided before any is
/// read. The indexes are found or built on first need.
public final class ReferencesPlan<T> implements NumberedPlan<Reference<T>> {
  /// Enough to keep the cores busy, and to hide a network's latency.
  static final int FILES_AT_ONCE = Math.max(8, Runtime.getRuntime().availableProcessors());

  private final List<DataFile> files;
  private final Source.Unit unit;

  private final Function<DataFile, RecordSplitter<T>> splitters;
  private final ReentrantLock building = new ReentrantLock();
  private List<FileIndex<T>> indexes = List.of();

  /// The number of each file's first record, and last the total. Empty until the indexes are there.
  private volatile long[] starts = {};

  private interface Work<T, R> {
    R on(Indexer<T> indexer) throws IOException;
  }

  /// Makes the plan, and refuses now if the first file cannot be indexed.
  public ReferencesPlan(
      List<DataFile> files, Source.Unit unit, Function<DataFile, RecordSplitter<T>> splitters) {
    this.files = files;
    this.unit = unit;
    this.splitters = splitters;

    var _ =
        apply(
            files.getFirst(),
            null,
            indexer -> {
              indexer.refuseCompressed();
              return true;
            });
  }

  private <R> R apply(DataFile file, @Nullable IndexBundle bundle, Work<T, R> work) {
    try {
      return work.on(new Indexer<>(file, unit, splitters.apply(file), bundle));
    } catch (DamagedStreamException e) {
      throw new DataException(String.valueOf(e.getMessage()), Origin.ofFile(file.path()), null, e);
    } catch (IOException e) {
      throw StorageException.of(file.path(), "index", e);
    }
  }

  /// Does the work on several files at once. If several fail, it throws the failure of the earliest
  /// file.
  private <R> List<R> each(List<DataFile> some, Work<T, R> work) {
    Map<String, IndexBundle> bundles = IndexBundle.of(files);
    var threads =
        Executors.newFixedThreadPool(
            FILES_AT_ONCE, Thread.ofVirtual().name("millrace-index").factory());
    try {
      var results = new ArrayList<R>();
      for (Future<R> result :
          some.stream()
              .map(file -> threads.submit(() -> apply(file, bundles.get(file.path()), work)))
              .toList()) {
        results.add(Futures.await(result, "indexing"));
      }
      Set.copyOf(bundles.values()).forEach(IndexBundle::storeIfChanged);
      return results;
    } finally {
      threads.shutdownNow();
      threads.close();
    }
  }

  private List<SharedIndexing.Unit> units() {
    Map<String, IndexBundle> bundles = IndexBundle.of(files);
    var byStored = new LinkedHashMap<Object, List<DataFile>>();
    files.forEach(file ->
        byStored
            .computeIfAbsent(
                Objects.requireNonNullElse(bundles.get(file.path()), file), _ -> new ArrayList<>())
            .add(file));
    return byStored.values().stream()
        .gather(
            Gatherers.mapConcurrent(
                FILES_AT_ONCE,
                some -> {
                  IndexBundle bundle = bundles.get(some.getFirst().path());
                  return new SharedIndexing.Unit(
                      bundle != null
                          ? bundle.stored
                          : apply(some.getFirst(), null, Indexer::stored),
                      some,
                      () -> some.stream().allMatch(file -> apply(file, bundle, Indexer::isStored)));
                }))
        .toList();
  }

  @Override
  public boolean hasCheapIndex() {
    return !each(
            files,
            indexer ->
                !Content.isCompressed(indexer.file())
                    && (!indexer.file().isRemote() || indexer.isAtHand()))
        .contains(false);
  }

  @Override
  public long cardinality() {
    building.lock();
    try {
      if (starts.length == 0) {
        SharedIndexing.share(this::units, own -> each(own, Indexer::index));
        indexes = each(files, Indexer::index);
        var sums = new long[indexes.size() + 1];
        for (int i = 0; i < indexes.size(); i++) {
          sums[i + 1] = sums[i] + indexes.get(i).offsets().count;
        }
        starts = sums;
      }
      return starts[indexes.size()];
    } finally {
      building.unlock();
    }
  }

  /// Writes the first file's index as DALI's text.
  public void writeDali(DataFile target) {
    var _ = cardinality();
    DaliIndex.write(indexes.getFirst(), target);
  }

  @Override
  public String id() {
    return "index";
  }

  @Override
  public Optional<String> fingerprint() {
    return FileVersions.of(files);
  }

  @Override
  public List<DataFile> files() {
    return files;
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.FROM_FILES, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public Maker<Reference<T>> maker(Context context) {
    var _ = cardinality();
    long[] firsts = starts;
    List<FileIndex<T>> all = indexes;
    return (number, out) -> {
      int low = 0;
      for (int high = all.size(); high - low > 1; ) {
        int middle = (low + high) >>> 1;
        low = firsts[middle] <= number ? middle : low;
        high = firsts[middle] <= number ? high : middle;
      }
      FileIndex<T> index = all.get(low);
      long at = number - firsts[low];
      long record = index.offsets().record(at);
      // The key is the one that streaming gives.
      out.add(
          new Reference<>(index, index.length(at)),
          index.source(),
          record,
          index.offsets().offset(at),
          Keys.mix(Keys.mix(context.key(), low), record));
    };
  }

  /// Where a record starts.
  public record Start(long offset, long record) {}

  /// Returns where record `index` of the first file starts, or empty if it has no such record.
  public Optional<Start> startOf(long index) {
    if (index >= cardinality()) {
      return Optional.empty();
    }
    Offsets offsets = indexes.getFirst().offsets();
    return Optional.of(new Start(offsets.offset(index), offsets.record(index)));
  }

  /// Returns the number or the line of the first file's first record that starts at `offset` or
  /// later. There must be one.
  public long firstRecordFrom(long offset) {
    long low = 0;
    long high = cardinality() - 1;
    Offsets offsets = indexes.getFirst().offsets();
    while (low < high) {
      long middle = (low + high) >>> 1;
      low = offsets.offset(middle) < offset ? middle + 1 : low;
      high = offsets.offset(middle) < offset ? high : middle;
    }
    return offsets.record(low);
  }
}
