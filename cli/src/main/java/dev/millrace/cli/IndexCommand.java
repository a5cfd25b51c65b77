package dev.millrace.cli;

import dev.millrace.cli.output.Terminal;
import dev.millrace.format.DataReader;
import dev.millrace.format.UsageException;
import dev.millrace.storage.DataFile;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/// `millrace index`.
@Command(
    name = "index",
    description = "Builds the record indexes that a global shuffle needs, in MILLRACE_INDEX_DIR.",
    footer = "%nExample: millrace index 'gs://bucket/train-*.tfrecord'")
final class IndexCommand extends DataCommand {
  @Option(
      names = "--dali",
      paramLabel = "DIR",
      description = "Also write each TFRecord file's index there as NAME.idx, in DALI's text form.")
  private @Nullable String dali;

  @Override
  int run(DataReader data, Terminal terminal) {
    if (dali != null) {
      if (dali.isEmpty()) {
        throw new UsageException("--dali needs a folder");
      }
      data.exportIndexes(DataFile.of(dali));
    }
    long count =
        data.knownCount()
            .orElseGet(() -> data.records().indexed().cardinality().count().orElseThrow());
    terminal.result(
        String.format(
            Locale.ROOT,
            "%s %,d records in %,d %s file(s)",
            data.knownCount().isPresent() ? "no index is needed for" : "indexed",
            count,
            data.files().size(),
            data.format().name()));
    return 0;
  }
}
