package dev.millrace.cli;

import dev.millrace.cli.output.Terminal;
import dev.millrace.codec.bytes.Content;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.UsageException;
import dev.millrace.format.index.SharedIndexing;
import dev.millrace.format.table.DataSource;
import dev.millrace.format.table.RecordTable;
import dev.millrace.format.tfrecord.TfRecordTable;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.plan.Planner;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Schema;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.cluster.Peers;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// `millrace index`.
@Command(
    name = "index",
    description =
        "Builds the record indexes, row counts or token counts that a loader needs, in MILLRACE_INDEX_DIR.",
    footer = "%nExample: millrace index 'gs://bucket/train-*.tfrecord'")
final class IndexCommand extends DataCommand {
  /// Enough to hide a network's latency.
  private static final int FILES_AT_ONCE = 16;

  @Option(
      names = "--dali",
      paramLabel = "DIR",
      description = "Also write each TFRecord file's index there as NAME.idx, in DALI's text form.")
  private @Nullable String dali;

  @Mixin private TokenOptions tokens = new TokenOptions();

  @Mixin private WorkerOptions workers = new WorkerOptions();

  @Override
  void check() {
    workers.check();
    if (dali != null && (dali.isEmpty() || tokens.areGiven())) {
      throw new UsageException(
          "--dali needs a folder" + (dali.isEmpty() ? "" : ", and a run that counts no tokens"));
    }
    if (workers.needsLaunch(main())
        && workers.namesCluster()
        && WorkerOptions.indexFolder().isEmpty()) {
      throw new UsageException(
          "the indexes would stay on the executors' own disks; set MILLRACE_INDEX_DIR to a folder that all machines reach");
    }
  }

  @Override
  int run(DataSource data, Terminal terminal) {
    if (dali != null
        && !(data.table() instanceof TfRecordTable
            && data.files().stream().map(DataFile::name).distinct().count()
                == data.files().size())) {
      throw new UsageException("--dali needs TFRecord files whose names differ");
    }
    OptionalLong known = data.knownCount();
    if (known.isPresent() && !tokens.areGiven()) {
      refuseDamagedFooters(data);
      return report("no index is needed for", known.getAsLong(), data, terminal);
    }
    if (workers.needsLaunch(main())) {
      return workers.launch(main(), null);
    }
    try (Peers peers = WorkerOptions.join(main())) {
      if (tokens.areGiven()) {
        terminal.result(
            String.format(
                Locale.ROOT,
                "counted %,d tokens in %,d %s file(s)",
                tokens.count(data, main()::resolve, Ranks.of(peers)),
                data.files().size(),
                data.format().name()));
        return 0;
      }
      OptionalLong indexed = index(data, peers);
      if (dali != null && peers.isChief()) {
        DataFile folder = DataFile.of(main().resolve(dali));
        data.files()
            .forEach(file -> TfRecords.writeDaliIndex(file, folder.resolve(file.name() + ".idx")));
      }
      return report(
          indexed.isPresent() ? "indexed" : "counted",
          indexed.orElseGet(() -> countForLanes(data, peers)),
          data,
          terminal);
    }
  }

  /// Returns the number of records, unless the files cannot be indexed, as compressed ones cannot.
  private static OptionalLong index(DataSource data, Peers peers) {
    return data.table() instanceof RecordTable<?> table && canIndex(table, data.files())
        ? SharedIndexing.with(peers, () -> table.recordDataset().indexed().cardinality().count())
        : OptionalLong.empty();
  }

  /// `isIndexable` is false for remote files that have no index yet.
  private static boolean canIndex(RecordTable<?> table, List<DataFile> files) {
    return files.stream().noneMatch(DataFile::isRemote)
        ? table.recordDataset().isIndexable()
        : files.stream()
            .gather(Gatherers.mapConcurrent(FILES_AT_ONCE, IndexCommand::isCompressed))
            .noneMatch(compressed -> compressed);
  }

  private static boolean isCompressed(DataFile file) {
    try {
      return Content.isCompressed(file);
    } catch (IOException e) {
      throw StorageException.of(file.path(), "index", e);
    }
  }

  /// A file whose count cannot be read is a block of one bad row, so the total would be wrong.
  private static void refuseDamagedFooters(DataSource data) {
    if (data.format().hasOneRecordPerFile()) {
      return;
    }
    var none = new Schema(List.of());
    for (Block block :
        data.table().blocks(none).stream().filter(each -> each.rows() == 1).toList()) {
      try (BlockReader reader = data.table().read(block, none, 0)) {
        var _ = reader.next(1);
      } catch (BadRows bad) {
        throw bad.at(Origin.ofFile(block.file().path()), data.stageName());
      }
    }
  }

  /// The counts are kept, and serve any columns and any batch size.
  private static long countForLanes(DataSource data, Peers peers) {
    return new Planner(true, null, 1, 1)
        .plan(data, new Schema(List.of()), UnaryOperator.identity())
        .count(Ranks.of(peers));
  }

  private static int report(String done, long count, DataSource data, Terminal terminal) {
    terminal.result(
        String.format(
            Locale.ROOT,
            "%s %,d records in %,d %s file(s)",
            done,
            count,
            data.files().size(),
            data.format().name()));
    return 0;
  }
}
