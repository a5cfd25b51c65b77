package dev.millrace.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.FileSet;
import dev.millrace.format.Filter;
import dev.millrace.format.Format;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.Selection;
import dev.millrace.format.ValueRange;
import dev.millrace.parquet.snapshot.TableColumn;
import dev.millrace.parquet.snapshot.TableFile;
import dev.millrace.parquet.table.SnapshotFormat;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.paths.SplitWords;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;

/// What a table format hands to the Parquet reader. It collects the files of one version of a
/// table, but for those that a selection rules out.
public final class Snapshot {
  /// A partition column of this name divides a table into its parts.
  private static final String PART = "split";

  /// So many requests show whether a bucket still has an old version's files. With more, each file
  /// is missed only when it is read.
  private static final int MOST_REMOTE_CHECKS = 2000;

  private static final int CHECKS_AT_ONCE = 32;

  private final String path;
  private final String version;
  private final List<TableColumn> columns;
  private final Selection selection;
  private final Filter filter;
  private final List<String> judged;
  private final String schemaHash;
  private final List<TableFile> files = new ArrayList<>();
  private final Set<String> withNulls = new HashSet<>();
  private final Set<String> parts = new TreeSet<>();
  private boolean hasFiles;

  /// Starts the snapshot of the table that the user has called `path`.
  public Snapshot(String path, String version, List<TableColumn> columns, Selection selection) {
    this.path = path;
    this.version = version;
    this.columns = columns;
    this.selection = selection;
    this.filter =
        selection.filter().on(new Schema(columns.stream().map(TableColumn::field).toList()));
    this.judged = filter.columns();
    this.schemaHash =
        Integer.toHexString(
            columns.stream()
                .map(column -> column.field() + "#" + column.id() + column.storedNames())
                .toList()
                .hashCode());
  }

  /// Returns whether `path` may be a table's folder, as a glob may not.
  public static boolean mayBeFolder(String path) {
    return !path.matches("(?is).*[*?].*|.*\\{.*(,|\\.\\.).*|[a-z]+\\+[a-z]+://.*");
  }

  /// Returns the file that a table's log names by an absolute path or a URI. A table in a bucket
  /// may not name a local file.
  public static DataFile fileAt(String location, DataFile table) {
    String path = location.replaceFirst("^file:(//)?(?=/)", "");
    if (!path.contains("://") && table.isRemote()) {
      throw new DataException(
          "the table names the local file " + path, Origin.ofFile(table.path()), null, null);
    }
    return DataFile.of(path);
  }

  /// Takes a live file.
  public void add(TableFile file) {
    hasFiles = true;
    if (!isInPart(file) || file.rows() == 0 || filter.judge(file::range) == Filter.Verdict.NONE) {
      return;
    }
    for (TableColumn column : columns) {
      String name = column.field().name();
      if (!column.field().type().kind().isNested()
          && !withNulls.contains(name)
          && file.range(name).mayHaveNulls()) {
        withNulls.add(name);
      }
    }
    Map<String, ValueRange> ranges =
        judged.stream().collect(Collectors.toUnmodifiableMap(name -> name, file::range));
    files.add(
        new TableFile(
            file.file().described(file.size(), schemaHash + file.deletes().id(), goneMessage()),
            file.size(),
            file.rows(),
            file.partition(),
            name -> ranges.getOrDefault(name, ValueRange.ANY),
            file.deletes()));
  }

  private String goneMessage() {
    return "version "
        + version
        + " of the table needs this file, which is gone. It has been vacuumed or has expired, so that version cannot be read or resumed";
  }

  private boolean isInPart(TableFile file) {
    String wanted = selection.split();
    if (wanted == null || wanted.equals("all") || !file.partition().containsKey(PART)) {
      return true;
    }
    String part =
        file.range(PART).least() instanceof byte[] text
            ? new String(text, UTF_8)
            : String.valueOf(file.range(PART).least());
    parts.add(part);
    return isWanted(part, wanted) || (wanted.equals("train") && SplitWords.in(part).isEmpty());
  }

  private static boolean isWanted(String part, String wanted) {
    return part.equals(wanted)
        || (!SplitWords.in(wanted).isEmpty() && SplitWords.in(part).equals(SplitWords.in(wanted)));
  }

  /// Returns the files, whose format opens them as this snapshot.
  ///
  /// @param isNewest false if its files may have been removed since
  public FileSet files(Format format, ReadSettings settings, boolean isNewest) {
    String wanted = requireNonNullElse(selection.split(), "all");
    if (!hasFiles) {
      throw failure("version " + version + " of the table has no rows");
    }
    boolean isNamed =
        SplitWords.words(
                DataFile.of(path.replaceFirst("^.*://", "").replaceFirst("(?<=.)/+$", "")).name())
            .stream()
            .anyMatch(word -> isWanted(word, wanted));
    if (!List.of("all", "train").contains(wanted)
        && parts.stream().noneMatch(part -> isWanted(part, wanted))
        && !(parts.isEmpty() && isNamed)) {
      throw failure(
          "there is no part '"
              + wanted
              + "' here: "
              + (parts.isEmpty()
                  ? "the table is not partitioned by a column 'split'; choose rows with filters, or hold some out with validation_split"
                  : "its parts are " + parts));
    }
    if (files.isEmpty()) {
      throw failure(
          filter.keepsAll()
              ? "the part '" + wanted + "' has no rows"
              : "no row passes the filter " + selection.filter());
    }
    files.sort(Comparator.comparing(file -> file.file().path()));
    if (!isNewest && (files.size() <= MOST_REMOTE_CHECKS || !files.getFirst().file().isRemote())) {
      files.stream()
          .map(TableFile::file)
          .gather(
              Gatherers.mapConcurrent(
                  CHECKS_AT_ONCE, file -> Optional.of(file).filter(each -> !each.isFile())))
          .flatMap(Optional::stream)
          .findFirst()
          .ifPresent(file -> {
            throw new StorageException(file.path(), goneMessage(), null);
          });
    }
    return new FileSet(
        new SnapshotFormat(format.name(), columns, List.copyOf(files), Set.copyOf(withNulls)),
        List.of(path),
        files.stream().map(TableFile::file).toList(),
        settings,
        selection.filter(),
        Map.of(path, version));
  }

  private DataException failure(String problem) {
    return new DataException(problem, Origin.ofFile(path), null, null);
  }

  /// Opens some columns of one file of a table's own, such as a checkpoint. They come in exactly
  /// their types.
  public static Iterator<RecordBatch> rowsOf(DataFile file, List<TableColumn> columns) {
    return SnapshotFormat.rowsOf(file, columns);
  }
}
