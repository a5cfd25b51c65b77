package dev.millrace.cli.data;

import static dev.millrace.Parallelism.AUTOTUNE;
import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.cli.output.Terminal;
import dev.millrace.csv.CsvReader;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.image.ImageFolder;
import dev.millrace.paths.PartitionFolders;
import dev.millrace.paths.PathNames;
import dev.millrace.paths.ShardGap;
import dev.millrace.release.FirstRelease;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.TfRecordReader;
import dev.millrace.tfrecord.TfRecords;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The files that paths on the command line stand for, and their format.
///
/// @param folder the listing of images, and null for other formats
/// @param labelColumn the column of the table that labels the images, if one does
/// @param recordReader reads TFRecord files as the options say
public record Data(
    List<String> paths,
    List<DataFile> files,
    Format format,
    ReadOptions options,
    @Nullable ImageFolder folder,
    @Nullable String labelColumn,
    TfRecordReader recordReader) {
  public static Data open(List<String> paths, ReadOptions options, Terminal terminal) {
    return FirstRelease.when(options.isFirstRelease(), () -> list(paths, options, terminal));
  }

  private static Data list(List<String> paths, ReadOptions options, Terminal terminal) {
    options.check();
    if (paths.contains("")) {
      throw new UsageException("a path is empty");
    }
    var all = new ArrayList<DataFile>();
    Format format = null;
    for (String path : paths) {
      List<DataFile> listed = DataFile.of(path).list();
      Format found = options.format != null ? options.format : FormatDetection.detect(listed);
      if (format != null
          && found != format
          && listed.stream().anyMatch(file -> file.stat().size() > 0)) {
        throw new DataException(
            "this is "
                + found
                + ", but "
                + paths.getFirst()
                + " is "
                + format
                + "; give one format at a time",
            Origin.ofFile(path),
            null,
            null);
      }
      format = format != null ? format : found;
      all.addAll(
          listed.size() == 1 || found == Format.IMAGES
              ? listed
              : FormatDetection.withoutNotes(listed, terminal));
    }
    ImageFolder folder =
        format == Format.IMAGES ? ImageFolder.of(paths.stream().map(DataFile::of).toList()) : null;
    List<DataFile> files =
        folder != null ? folder.files().toList() : all.stream().distinct().toList();
    TfRecordReader reader =
        options.maxRecordBytes == null
            ? TfRecords.reader()
            : TfRecords.reader().maxRecordBytes(options.maxRecordBytes);
    if (folder == null) {
      warnOfLostPartitions(files, terminal);
    }
    return new Data(paths, files, requireNonNull(format), options, folder, null, reader);
  }

  /// A shell that expands `table/*/*.csv` names each file by itself, and so hides the folders
  /// between.
  private static void warnOfLostPartitions(List<DataFile> files, Terminal terminal) {
    String shared = files.stream().map(DataFile::path).reduce(PathNames::sharedFolder).orElse("");
    files.stream()
        .filter(file -> file.partitions().isEmpty() && files.size() > 1)
        .map(file -> PartitionFolders.in(file.path().substring(shared.length())).keySet())
        .filter(keys -> !keys.isEmpty())
        .findFirst()
        .ifPresent(keys ->
            terminal.message(
                "the folders' values of "
                    + keys
                    + " are not read, since they are part of the paths that were given; to have them as columns, give "
                    + (shared.isEmpty() ? "." : shared)));
  }

  /// Returns the gaps in the sets of numbered shards that the folders and globs hold.
  public List<ShardGap> missingShards() {
    return paths.stream()
        .flatMap(path ->
            ShardGap.among(path, DataFile.of(path).list().stream().map(DataFile::path).toList())
                .stream())
        .toList();
  }

  /// Returns these images with the labels of a table.
  ///
  /// @param fileColumn the column that names the images, or null to find it
  public Data labelledBy(List<DataFile> table, @Nullable String fileColumn, String label) {
    Dataset<Row> rows = options.csvLayout().allText().read(table);
    ImageFolder labelled =
        fileColumn == null
            ? images().withLabels(rows, label)
            : images().withLabels(rows, fileColumn, label);
    return new Data(
        paths, labelled.files().toList(), format, options, labelled, label, recordReader);
  }

  public long bytes() {
    return files.stream().mapToLong(file -> file.stat().size()).sum();
  }

  public Data withFiles(List<DataFile> others) {
    return new Data(paths, others, format, options, folder, labelColumn, recordReader);
  }

  /// Returns the payloads of TFRecord files, in order.
  public Dataset<byte[]> records() {
    return partitioned().read(files);
  }

  /// Returns the payloads as they are stored, without the values of `key=value` folders.
  public Dataset<byte[]> storedRecords() {
    return recordReader.read(files);
  }

  private TfRecordReader partitioned() {
    return options.isFirstRelease() ? recordReader : recordReader.partitions(files);
  }

  /// Returns the payloads of TFRecord files, interleaved, with a new order of files in each epoch.
  public Dataset<byte[]> interleavedRecords() {
    return Dataset.listFiles(files).shuffleAll().interleave(partitioned()::read, AUTOTUNE);
  }

  public CsvReader csv() {
    return options.csv(bytes());
  }

  public ImageFolder images() {
    return requireNonNull(folder, "the data is not images");
  }

  /// Returns an error about the data as a whole.
  public DataException failure(String problem) {
    return new DataException(problem, Origin.ofFile(String.join(", ", paths)), null, null);
  }
}
