package dev.millrace.parquet.footer;

import dev.millrace.tensor.DType;
import java.util.Optional;
import java.util.UUID;
import org.apache.parquet.format.Type;

/// One column of a file: a leaf of its schema.
///
/// @param name the names of the structs above it and its own, joined by dots
/// @param index its place among the file's leaves
/// @param width the bytes of a value, if that is fixed and the value is not a number
/// @param scale the digits after the point: of a decimal, or of the seconds of a time
/// @param maxDefinition the definition level of a value that is not null
/// @param itemDefinition the least definition level at which a list has an item, or 0 if the column
///   is not a list
public record Leaf(
    String name,
    int index,
    Type type,
    int width,
    Meaning meaning,
    int scale,
    int maxDefinition,
    int itemDefinition) {
  /// What the stored values stand for.
  public enum Meaning {
    PLAIN,
    UNSIGNED,
    HALF_FLOAT,
    DECIMAL,
    UUID,
    DATE,
    TIME,
    LOCAL_TIMESTAMP,
    UTC_TIMESTAMP,
    /// The column has only nulls, and no real type.
    NULL
  }

  public boolean isList() {
    return itemDefinition > 0;
  }

  /// Returns the type that the values have in a row.
  public DType dtype() {
    return switch (meaning) {
      case HALF_FLOAT -> DType.FLOAT32;
      case DECIMAL -> DType.FLOAT64;
      case UNSIGNED, TIME, LOCAL_TIMESTAMP, UTC_TIMESTAMP -> DType.INT64;
      case PLAIN, UUID, DATE, NULL ->
          switch (type) {
            case BOOLEAN -> DType.BOOL;
            case INT32 -> DType.INT32;
            case INT64, INT96 -> DType.INT64;
            case FLOAT -> DType.FLOAT32;
            case DOUBLE -> DType.FLOAT64;
            case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> DType.BYTES;
          };
    };
  }

  /// Names the kind of value. Columns of one kind can be read as one column.
  public String kind() {
    return (isList() ? "a list of " : "")
        + timeKind().orElse(dtype() == DType.BYTES ? "bytes or text" : "numbers");
  }

  /// Names the kind of value, if it is a point in time. Exported models store these names.
  public Optional<String> timeKind() {
    return switch (meaning) {
      case DATE -> Optional.of("dates");
      case TIME -> Optional.of("times of day");
      case LOCAL_TIMESTAMP, UTC_TIMESTAMP -> Optional.of("timestamps");
      default -> Optional.empty();
    };
  }
}
