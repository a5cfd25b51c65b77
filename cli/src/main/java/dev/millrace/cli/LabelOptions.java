package dev.millrace.cli;

import dev.millrace.auto.infer.LabelTables;
import dev.millrace.format.UsageException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The options that say where the labels are.
final class LabelOptions {
  @Option(
      names = "--label",
      paramLabel = "NAME",
      description =
          "The feature to predict. Default: a trained model's own, else label, or cls in WebDataset. Class folders need none.")
  @Nullable String label;

  @Option(
      names = "--labels",
      paramLabel = "TABLE",
      description =
          "A CSV table that labels the images: a column of their names, and the column that --label names.")
  @Nullable String table;

  @Option(
      names = "--file-column",
      paramLabel = "NAME",
      description = "The column of --labels that names the images. Default: found by its values.")
  private @Nullable String fileColumn;

  void check() {
    if ((table == null && fileColumn != null) || "".equals(table)) {
      throw new UsageException("--labels needs a table, and --file-column needs --labels");
    }
  }

  LabelTables tables(String usualLabel) {
    return new LabelTables(fileColumn, label != null ? label : usualLabel);
  }
}
