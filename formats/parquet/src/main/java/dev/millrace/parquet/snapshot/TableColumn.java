package dev.millrace.parquet.snapshot;

import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A column of a table or a part of one, and how it is found in the files.
///
/// @param field its present name and type
/// @param id its number in the files, or -1 if only its names count
/// @param storedNames its names in files that have no numbers
/// @param children one for each child of its type
/// @param initial its value in the files that lack it, or null
/// @param refusal why it cannot be read, or empty
public record TableColumn(
    Field field,
    int id,
    List<String> storedNames,
    List<TableColumn> children,
    @Nullable Object initial,
    String refusal) {
  /// Returns a column of single values.
  public static TableColumn of(String name, ColumnType type, int id, List<String> storedNames) {
    return new TableColumn(Field.of(name, type, Nulls.SOME), id, storedNames, List.of(), null, "");
  }

  /// Returns a struct of its fields, a list of its item, or a map of its key and its value.
  public static TableColumn of(
      String name, Kind kind, int id, List<String> storedNames, List<TableColumn> parts) {
    List<TableColumn> children =
        kind == Kind.MAP
            ? List.of(of("entries", Kind.STRUCT, -1, List.of(), parts).required(true))
            : parts;
    return new TableColumn(
        Field.of(
            name,
            ColumnType.nested(kind, 0, children.stream().map(TableColumn::field).toList()),
            Nulls.SOME),
        id,
        storedNames,
        children,
        null,
        parts.stream()
            .map(TableColumn::refusal)
            .filter(why -> !why.isEmpty())
            .findFirst()
            .orElse(""));
  }

  /// Returns this column, and says whether it is never null.
  public TableColumn required(boolean isRequired) {
    return new TableColumn(
        field.withNulls(isRequired ? Nulls.NEVER : Nulls.SOME),
        id,
        storedNames,
        children,
        initial,
        refusal);
  }

  /// Returns this column with a value for the files that lack it.
  public TableColumn withInitial(Object value) {
    return new TableColumn(field, id, storedNames, children, value, refusal);
  }

  /// Returns this column as one that cannot be read, since it has `feature`.
  public TableColumn refused(String feature) {
    return new TableColumn(field, id, storedNames, children, initial, feature);
  }
}
