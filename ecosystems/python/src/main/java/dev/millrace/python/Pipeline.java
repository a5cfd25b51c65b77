package dev.millrace.python;

import dev.millrace.Dataset;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.mix.Timetable;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/// The global batches that one loader serves.
sealed interface Pipeline permits LoadedPipeline, NumberedPipeline, JavaPipeline {

  static Pipeline of(Message options) {
    return options.has("class")
        ? JavaPipeline.of(options)
        : options.is("numbered") ? NumberedPipeline.of(options) : LoadedPipeline.of(options);
  }

  Dataset<Batch<Row>> batches(SplitRule rule);

  /// Returns the number of batches in an epoch, or -1 if they have no known end.
  long length(SplitRule rule, Ranks ranks);

  /// Returns what each source has given before a step, if there are several, or `steps`.
  default List<Timetable.Progress> progress(long epoch, long step, SplitRule rule, Ranks ranks) {
    return List.of();
  }

  /// Returns whether a step is a position, at which a pass opens without making the batches before.
  default boolean opensAtSteps() {
    return false;
  }

  /// Returns whether it packs rows as earlier releases did, in the stored order.
  default boolean packsInStoredOrder() {
    return false;
  }

  /// Returns whether its rows are known by their lines.
  default boolean countsLines() {
    return false;
  }

  /// Returns the same rows in the form that a request asks for. With `exact`, structs are whole and
  /// each type is as it is stored. An `image` has other steps in place of the user's. With `rows`,
  /// images may differ in size.
  default Pipeline inForm(Message form) {
    return this;
  }

  /// Returns whether nobody would notice a pass that is begun and not used.
  boolean hasNoEffects();

  /// Returns whether nothing reads a rank's batches after they have been made.
  default boolean endsInBatchesFor(int ranks) {
    return false;
  }

  /// Returns the name of the column that is decoded.
  default Optional<String> imageColumn() {
    return Optional.empty();
  }

  /// Returns whether the columns are the members of WebDataset samples.
  default boolean hasMembers() {
    return false;
  }

  /// Returns the columns that are known beforehand, before any is decoded, tokenised or packed.
  default Schema schema() {
    return new Schema(List.of());
  }

  /// Returns the type that each of them has in the files.
  default Map<String, ColumnType> storedTypes() {
    return Map.of();
  }

  /// Returns the first rows of those of some columns that the files hold as strings.
  default List<RecordBatch> sample(List<String> columns) {
    return List.of();
  }

  /// Returns the names of the labels' classes.
  default List<String> classes() {
    return List.of();
  }

  /// Returns a hash of where each source's files are, however its path is spelled.
  default List<String> sourceHashes() {
    return List.of();
  }

  /// Returns whether it reads only some of the files under its paths, where version 1 of the state
  /// was of all.
  default boolean choosesAmongFiles() {
    return false;
  }

  /// Returns the version of each table that it reads, by its path.
  default Map<String, String> versions() {
    return Map.of();
  }
}
