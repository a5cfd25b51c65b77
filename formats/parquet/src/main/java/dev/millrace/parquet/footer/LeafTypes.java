package dev.millrace.parquet.footer;

import dev.millrace.error.DataException;
import dev.millrace.parquet.footer.Leaf.Meaning;
import java.util.UUID;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;

/// What a leaf's annotations say of its values. A file has the newer logical types, the older
/// converted types, or both.
record LeafTypes(SchemaElement element, Meaning meaning, int scale) {
  private static final int INT96_BYTES = 12;

  /// No database has decimals of more digits. Far more would take minutes to print.
  private static final int LARGEST_SCALE = 1000;

  static LeafTypes of(SchemaElement element) {
    LogicalType logical = element.logicalType;
    LeafTypes types =
        element.type == Type.INT96
            ? new LeafTypes(element, Meaning.LOCAL_TIMESTAMP, 9)
            : logical != null && logical.getSetField() != null
                ? ofLogical(element, logical)
                : ofConverted(element);
    if (!types.fits() || (element.type == Type.FIXED_LEN_BYTE_ARRAY && element.type_length < 1)) {
      throw new DataException(
          "the footer is damaged: the types of the column '"
              + element.name
              + "' contradict each other");
    }
    return types;
  }

  private static LeafTypes ofLogical(SchemaElement element, LogicalType logical) {
    return switch (logical.getSetField().getFieldName()) {
      case "DECIMAL" -> new LeafTypes(element, Meaning.DECIMAL, logical.getDECIMAL().scale);
      case "DATE" -> new LeafTypes(element, Meaning.DATE, 0);
      case "TIME" -> new LeafTypes(element, Meaning.TIME, digits(logical.getTIME().unit));
      case "TIMESTAMP" ->
          new LeafTypes(
              element,
              logical.getTIMESTAMP().isAdjustedToUTC
                  ? Meaning.UTC_TIMESTAMP
                  : Meaning.LOCAL_TIMESTAMP,
              digits(logical.getTIMESTAMP().unit));
      case "INTEGER" ->
          new LeafTypes(
              element,
              !logical.getINTEGER().isSigned && logical.getINTEGER().bitWidth >= Integer.SIZE
                  ? Meaning.UNSIGNED
                  : Meaning.PLAIN,
              0);
      case "FLOAT16" -> new LeafTypes(element, Meaning.HALF_FLOAT, 0);
      case "UUID" -> new LeafTypes(element, Meaning.UUID, 0);
      case "UNKNOWN" -> new LeafTypes(element, Meaning.NULL, 0);
      default -> new LeafTypes(element, Meaning.PLAIN, 0);
    };
  }

  private static int digits(org.apache.parquet.format.TimeUnit unit) {
    return unit.isSetMILLIS() ? 3 : unit.isSetMICROS() ? 6 : unit.isSetNANOS() ? 9 : -1;
  }

  private static LeafTypes ofConverted(SchemaElement element) {
    return switch (element.converted_type) {
      case DECIMAL -> new LeafTypes(element, Meaning.DECIMAL, element.scale);
      case DATE -> new LeafTypes(element, Meaning.DATE, 0);
      case TIME_MILLIS -> new LeafTypes(element, Meaning.TIME, 3);
      case TIME_MICROS -> new LeafTypes(element, Meaning.TIME, 6);
      case TIMESTAMP_MILLIS -> new LeafTypes(element, Meaning.UTC_TIMESTAMP, 3);
      case TIMESTAMP_MICROS -> new LeafTypes(element, Meaning.UTC_TIMESTAMP, 6);
      case UINT_32, UINT_64 -> new LeafTypes(element, Meaning.UNSIGNED, 0);
      case null, default -> new LeafTypes(element, Meaning.PLAIN, 0);
    };
  }

  private boolean fits() {
    Type type = element.type;
    boolean whole = type == Type.INT32 || type == Type.INT64;
    boolean fixed = type == Type.FIXED_LEN_BYTE_ARRAY;
    return scale >= 0
        && scale <= LARGEST_SCALE
        && switch (meaning) {
          case PLAIN, NULL -> true;
          case UNSIGNED, TIME -> whole;
          case DATE -> type == Type.INT32;
          case LOCAL_TIMESTAMP, UTC_TIMESTAMP -> type == Type.INT64 || type == Type.INT96;
          case DECIMAL -> whole || fixed || type == Type.BYTE_ARRAY;
          case HALF_FLOAT -> fixed && element.type_length == 2;
          case UUID -> fixed && element.type_length == 16;
        };
  }

  Leaf at(String name, int index, int maxDefinition, int itemDefinition) {
    int width =
        element.type == Type.INT96
            ? INT96_BYTES
            : element.type == Type.FIXED_LEN_BYTE_ARRAY ? element.type_length : 0;
    return new Leaf(
        name, index, element.type, width, meaning, scale, maxDefinition, itemDefinition);
  }
}
