package dev.millrace.loader.tokens;

import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.engine.random.Keys;
import dev.millrace.format.Block;
import dev.millrace.format.NumberedTable;
import dev.millrace.format.Table;
import dev.millrace.format.table.BlockScan;
import dev.millrace.format.table.DataSource;
import dev.millrace.format.table.RecordTable;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.counts.Counts;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.lanes.Geometry;
import dev.millrace.loader.lanes.Lanes;
import dev.millrace.operator.split.Side;
import dev.millrace.storage.DataFile;
import dev.millrace.text.Overlong;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// One source's documents, cut into slabs and bundles, with what is known of their lengths. It is
/// thread-safe.
final class Corpus {
  /// A source of fewer slabs is counted even for `steps`, so that each pass over it is exact.
  private static final int FEW_SLABS = 16;

  final RowForm form;
  final DocumentColumns columns;
  final Slabs slabs;
  final Bundles bundles;
  final KeptLengths kept;
  final boolean shuffles;
  final List<DataFile> files;

  /// About how large the documents are.
  final long bytes;

  /// Whether its tokens are counted before any is given.
  final boolean isCounted;

  private final AtomicBoolean hasToldOfOverlong = new AtomicBoolean();
  private final ReentrantLock counting = new ReentrantLock();
  private @Nullable Census census;

  /// Takes the rows on `side`, or all if that is null, and the source's share of the mix.
  Corpus(
      LoadOptions options,
      RowForm form,
      DocumentColumns columns,
      DataSource data,
      @Nullable Side side,
      double share,
      SplitRule rule,
      Ranks ranks) {
    this.form = form;
    this.columns = columns;
    this.shuffles = options.shuffles;
    this.files = data.files();
    this.slabs = cut(options, data, side, rule, ranks);
    this.bytes = IntStream.range(0, slabs.units()).mapToLong(slabs::bytesOf).sum();
    this.isCounted = options.steps == 0 || bytes < FEW_SLABS * slabBytesOf(options);
    this.bundles =
        Bundles.of(slabs, form, columns.bytesOfToken(), shuffles, bytes, options.batchSize, share);
    this.kept =
        new KeptLengths(
            slabs,
            columns
                .id()
                .map(id ->
                    data.question("tokens")
                        + id
                        + (side == null ? "" : side.id() + keysOf(side, data, rule))),
            bytes);
  }

  private static long slabBytesOf(LoadOptions options) {
    return options.windowsBytes * Slabs.USUAL_BYTES / Geometry.WINDOWS_BYTES;
  }

  private static long keysOf(Side side, DataSource data, SplitRule rule) {
    return data.files().stream()
        .mapToLong(file -> side.keyOf(new Source(file, Source.Unit.ROW), rule))
        .reduce(rule.name().hashCode(), Keys::mix);
  }

  private Slabs cut(
      LoadOptions options, DataSource data, @Nullable Side side, SplitRule rule, Ranks ranks) {
    long slabBytes = slabBytesOf(options);
    Table table =
        form.mode() == RowForm.Mode.RUNS
            ? ((NumberedTable) data.table()).inRunsOf(form.limit()).orElseThrow()
            : data.table();
    var stored =
        new BlockScan(
            table,
            columns.stored,
            data.stageName(),
            files,
            table.blocks(columns.stored.flattened()));
    boolean mayReadAll = options.steps == 0 || data.fileSet().bytes() < FEW_SLABS * slabBytes;
    BlockScan scan =
        shuffles && options.steps == 0 && !canSeek(stored)
            ? new Lanes(
                    data, columns.stored, null, 1, 1, Bundles.LANES_IN_A_STREAM * slabBytes, null)
                .scan(rule, ranks)
            : stored;
    Function<DataFile, LongPredicate> sides =
        file -> {
          long key = side == null ? 0 : side.keyOf(scan.sourceOf(file), rule);
          return record -> side == null || side.keeps(key, record);
        };
    if (shuffles
        && side == null
        && table instanceof NumberedTable
        && files.stream().noneMatch(DataFile::isRemote)) {
      return new DrawnSlabs(columns, scan, slabBytes);
    }
    if (side == null
        && canSeek(scan)
        && table instanceof RecordTable<?> records
        && records.hasRecordsOnLines()) {
      return new RangeSlabs(columns, scan, null, sides, shuffles, slabBytes);
    }
    if (scan.blocks().stream().allMatch(block -> block.rows() != Block.UNKNOWN)
        || (canSeek(scan) && mayReadAll)) {
      return new RangeSlabs(
          columns, scan, Counts.of(data, scan, null, rule, ranks), sides, shuffles, slabBytes);
    }
    return new StreamedSlabs(columns, scan, sides, slabBytes);
  }

  private static boolean canSeek(BlockScan scan) {
    return scan.blocks().stream()
        .anyMatch(block -> block.costs().canSeek() || block.rows() != Block.UNKNOWN);
  }

  /// Returns whether every place of a row counts, but for the padding of the last.
  boolean isUniform() {
    return form.mode() == RowForm.Mode.END_TO_END && columns.labelsAt < 0;
  }

  /// Returns the size of every window or, unless the source is counted, of the first. The ranks
  /// divide the counting.
  Census census(Ranks ranks) {
    counting.lock();
    try {
      if (census == null) {
        census = isCounted ? Census.of(this, ranks) : Census.estimate(this, ranks);
      }
      return census;
    } finally {
      counting.unlock();
    }
  }

  /// Tells the user, once, of documents that are cut or skipped.
  void tellOfOverlong(String howMany) {
    if (!hasToldOfOverlong.getAndSet(true)) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.WARNING,
              howMany
                  + " document(s) have over "
                  + form.limit()
                  + " tokens, and are "
                  + (form.overlong() == Overlong.CUT ? "cut" : "skipped"));
    }
  }
}
