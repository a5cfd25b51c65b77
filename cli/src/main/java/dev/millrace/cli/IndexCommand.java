package dev.millrace.cli;

import dev.millrace.Dataset;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.cli.data.UsageException;
import dev.millrace.cli.output.Terminal;
import dev.millrace.storage.DataFile;
import dev.millrace.tfrecord.TfRecords;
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
  int run(Data data, Terminal terminal) {
    if (dali != null
        && (dali.isEmpty()
            || data.format() != Format.TFRECORD
            || data.files().stream().map(DataFile::name).distinct().count()
                < data.files().size())) {
      throw new UsageException("--dali needs a folder, and TFRecord files whose names differ");
    }
    Dataset<?> records =
        switch (data.format()) {
          case TFRECORD -> data.records();
          case CSV -> options.csvLayout().allText().read(data.files());
          case IMAGES -> data.images().files();
        };
    long count = records.indexed().cardinality().count().orElseThrow();
    if (dali != null) {
      DataFile folder = DataFile.of(dali);
      data.files()
          .forEach(file -> TfRecords.writeDaliIndex(file, folder.resolve(file.name() + ".idx")));
    }
    terminal.result(
        String.format(
            Locale.ROOT,
            "%s %,d records in %,d %s file(s)",
            data.format() == Format.IMAGES ? "no index is needed for" : "indexed",
            count,
            data.files().size(),
            data.format()));
    return 0;
  }
}
