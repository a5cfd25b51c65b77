package dev.millrace.format;

import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Schema;
import java.util.List;
import java.util.Optional;

/// The rows of some files of one format, in blocks that can be read by themselves.
///
/// A table knows nothing of shuffles, ranks, checkpoints or commands. Any thread may use it.
public interface Table {
  /// Returns the columns. A format that stores no schema takes them from some of its records.
  Schema schema();

  /// Returns the blocks in their stored order. Their rows must not depend on `columns`, but their
  /// bytes may.
  ///
  /// @throws dev.millrace.error.DataException if `columns` cannot be read
  List<Block> blocks(Schema columns);

  /// Opens one of the [#blocks] at a row, counted from the block's first.
  ///
  /// @param columns what each batch must have, in this order, and perhaps nothing. Each is a column
  ///   of the schema or, under a name such as `parent.child`, a [part][Field#parts] of one. It may
  ///   come in the type that is asked for, or always in the schema's.
  BlockReader read(Block block, Schema columns, long firstRow);

  /// Returns a column or a part of one. A table whose schema is from a sample may search for it.
  default Optional<Field> find(String name) {
    return schema().find(name);
  }

  /// Returns false if `file` is known to have rows, and none of these columns.
  default boolean mayHaveAnyOf(DataFile file, List<String> columns) {
    return true;
  }

  /// Returns the files that the table has, if it picks its own from the paths that it was given,
  /// and else none.
  default List<DataFile> files() {
    return List.of();
  }

  /// Returns whether records are known by their lines, and not by their numbers.
  default boolean countsLines() {
    return false;
  }

  /// Returns what statistics say of a column in one of the [#blocks].
  default ValueRange range(Block block, String column) {
    return ValueRange.ANY;
  }

  /// Returns the rows that pass a filter, if the table has its own way to choose them.
  default Optional<Table> where(Filter filter) {
    return Optional.empty();
  }

  /// Returns the name of each number in the column of labels, if the files say them.
  default List<String> classes() {
    return List.of();
  }
}
