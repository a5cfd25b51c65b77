package dev.millrace.format;

import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.columns.Literals;
import org.jspecify.annotations.Nullable;

/// What statistics say of one column in some rows. The bounds need not be among the values, and say
/// nothing of NaN.
///
/// @param least a value as [dev.millrace.tensor.Column#get] gives it, or null if there is no bound
/// @param mayHaveValues whether some row may be other than null
public record ValueRange(
    @Nullable Object least,
    @Nullable Object greatest,
    boolean mayHaveNulls,
    boolean mayHaveValues) {
  /// Nothing is known.
  public static final ValueRange ANY = new ValueRange(null, null, true, true);

  /// Returns the range of rows that all have one value, or are all null.
  public static ValueRange of(@Nullable Object value) {
    return new ValueRange(value, value, value == null, value != null);
  }

  /// Returns what a file's `key=value` folder says of a column.
  public static ValueRange ofFolder(DataFile file, Field key) {
    String text = file.partitions().get(key.name());
    return text == null
        ? ANY
        : text.isEmpty()
            ? of(null)
            : Literals.parse(text, key.type().kind()).map(ValueRange::of).orElse(ANY);
  }
}
