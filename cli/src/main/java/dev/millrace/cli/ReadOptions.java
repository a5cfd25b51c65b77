package dev.millrace.cli;

import dev.millrace.auto.run.TrainedModel;
import dev.millrace.csv.CsvReader;
import dev.millrace.csv.Quoting;
import dev.millrace.format.Filter;
import dev.millrace.format.Format;
import dev.millrace.format.Formats;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.UsageException;
import dev.millrace.format.table.CsvOptions;
import dev.millrace.tensor.DType;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The options of every command that reads data.
final class ReadOptions {
  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      completionCandidates = FormatNames.class,
      description = "One of ${COMPLETION-CANDIDATES}. Default: found by content.")
  private @Nullable String format;

  @Option(
      names = "--separator",
      paramLabel = "CHAR",
      description =
          "The CSV separator, 'tab', or 'whitespace' for columns that are lined up. Default: detected.")
  private @Nullable String separator;

  @Option(
      names = "--quotes",
      paramLabel = "KIND",
      description =
          "How a quote inside a quoted CSV cell is written: doubled or backslash; or none, if quotes are plain text. Default: detected.")
  private @Nullable Quoting quotes;

  @Option(
      names = "--comment",
      paramLabel = "CHAR",
      description = "What starts a comment line in CSV, or 'none'. Default: # above the table.")
  private @Nullable String comment;

  @Option(
      names = "--row-names",
      negatable = true,
      description =
          "Whether the CSV header lacks a name for the first column, as from R. Default: detected.")
  private @Nullable Boolean rowNames;

  @Option(
      names = "--decimal",
      paramLabel = "CHAR",
      description = "The CSV decimal mark, '.' or ','. Default: detected.")
  private @Nullable String decimal;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      description =
          "The CSV encoding, such as windows-1252. Default: UTF-8, or what a byte order mark says.")
  private @Nullable Charset encoding;

  @Option(
      names = "--title-rows",
      paramLabel = "N",
      description = "The rows above the CSV header. Default: detected.")
  private @Nullable Integer titleRows;

  @Option(names = "--header", negatable = true, description = "Whether CSV files have a header.")
  private @Nullable Boolean header;

  @Option(
      names = "--names",
      split = ",",
      paramLabel = "NAME",
      description = "The CSV columns' names, for files with no header.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = "--missing",
      paramLabel = "TEXT",
      description =
          "A CSV cell that means a missing value, in place of NA and the like. May be repeated.")
  private List<String> missing = new ArrayList<>();

  @Option(
      names = "--type",
      paramLabel = "COLUMN=TYPE",
      description = "A column's type: int64, float64, float32 or text. May be repeated.")
  private List<String> types = new ArrayList<>();

  @Option(
      names = "--sample-rows",
      paramLabel = "N",
      description =
          "The CSV rows or JSON lines that types are inferred from. Default: all rows of up to 64 MB of files, else 100000.")
  private @Nullable Long sampleRows;

  @Option(
      names = "--max-record-bytes",
      paramLabel = "N",
      description =
          "The longest record. Default: 64 MiB for a CSV row or JSON line, else 1 GiB, or an eighth of the heap.")
  private @Nullable Integer maxRecordBytes;

  @Option(
      names = "--max-pixels",
      paramLabel = "N",
      description =
          "The most pixels in an image. Default: 268 million, or a tenth of the heap's bytes.")
  private @Nullable Long maxPixels;

  @Option(names = "--exif-rotation", description = "Turn images upright by their EXIF orientation.")
  private boolean exifRotation;

  @Option(
      names = "--split",
      paramLabel = "NAME",
      description =
          "The part to read of a folder that has parts, such as train or test. Default: all.")
  @Nullable String split;

  @Option(
      names = "--filter",
      paramLabel = "CONDITION",
      description =
          "Read only the rows that meet it, as in 'year>=2024' or 'lang in en,de'. May be repeated.")
  private List<String> filters = new ArrayList<>();

  @Option(
      names = "--table-version",
      paramLabel = "VERSION",
      description = "Of a Delta Lake or Iceberg table, or on the Hub. Default: the newest.")
  @Nullable String tableVersion;

  Filter filter() {
    try {
      return filters.stream().map(Filter::parse).reduce(Filter.NONE, Filter::and);
    } catch (IllegalArgumentException e) {
      throw new UsageException(String.valueOf(e.getMessage()));
    }
  }

  /// The names that `--format` takes.
  static final class FormatNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Formats.all().stream().map(Format::name).iterator();
    }
  }

  /// Checks the options, so that a wrong one is a usage error whatever the data is, and returns
  /// them.
  ReadSettings settings() {
    try {
      Format named =
          format == null
              ? null
              : Formats.named(format)
                  .orElseThrow(() ->
                      new UsageException(
                          "--format takes one of "
                              + String.join(", ", new FormatNames())
                              + ", not '"
                              + format
                              + "'"));
      UsageException.atLeast(1, sampleRows, "--sample-rows");
      UsageException.atLeast(1, maxPixels, "--max-pixels");
      return new ReadSettings(
          named,
          csvLayout(),
          statedTypes(),
          sampleRows,
          maxRecordBytes,
          maxPixels,
          exifRotation,
          id(named));
    } catch (IllegalArgumentException e) {
      throw new UsageException(String.valueOf(e.getMessage()));
    }
  }

  /// Returns a reader with the options that say how cells are found, but not their types.
  private CsvReader csvLayout() {
    CsvReader reader =
        new CsvOptions(
                separator,
                quotes,
                comment,
                rowNames,
                decimal,
                encoding,
                titleRows,
                header,
                names,
                missing.isEmpty() ? null : missing)
            .reader("--");
    return maxRecordBytes == null ? reader : reader.maxRowBytes(maxRecordBytes);
  }

  /// Returns the types that `--type` states, by column.
  private Map<String, DType> statedTypes() {
    var stated = new LinkedHashMap<String, DType>();
    for (String type : types) {
      int split = type.lastIndexOf('=');
      stated.put(
          type.substring(0, Math.max(0, split)),
          switch (split < 0 ? "" : type.substring(split + 1)) {
            case "int64" -> DType.INT64;
            case "float32" -> DType.FLOAT32;
            case "float64" -> DType.FLOAT64;
            case "text" -> DType.BYTES;
            default ->
                throw new UsageException(
                    "--type takes COLUMN=int64, COLUMN=float64, COLUMN=float32 or COLUMN=text, not '"
                        + type
                        + "'");
          });
    }
    return stated;
  }

  List<String> missingTexts() {
    return missing;
  }

  /// Reads values as they were read when `model` was trained, unless an option says otherwise.
  void inherit(TrainedModel model) {
    missing = missing.isEmpty() ? model.notes().missingTexts() : missing;
    exifRotation |= model.notes().exifRotation();
  }

  /// Identifies the options that change what is read. Run folders store a hash of this text, so a
  /// new option may enter it only when it is set.
  private String id(@Nullable Format named) {
    return Arrays.asList(
            named == null ? null : named.name(),
            separator,
            decimal,
            encoding,
            titleRows,
            header,
            names,
            missing,
            types,
            sampleRows,
            exifRotation)
        + (quotes == null && comment == null && rowNames == null
            ? ""
            : Arrays.asList(quotes, comment, rowNames).toString())
        + filter();
  }
}
