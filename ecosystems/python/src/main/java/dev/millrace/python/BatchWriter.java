package dev.millrace.python;

import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.ColumnView;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Shape;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Lays a batch out in the forms that Python gives its user, so that Python only wraps the memory.
/// `_arrays.py` reads the description. What needs Python's objects stays in Arrow's layout.
///
/// @param exact whether every column is to stay in Arrow's layout
/// @param strings null if all strings are to become objects
/// @param pads for the lists that are to be padded, the value to pad with
record BatchWriter(boolean exact, @Nullable StringForms strings, Map<String, Number> pads) {
  /// Returns the least width of each column's strings, or [StringForms#OBJECTS].
  int[] widthsIn(RecordBatch batch) {
    return strings == null ? new int[batch.schema().fields().size()] : strings.widthsIn(batch);
  }

  /// Numbers come first, so that all of them cross to a device in one transfer.
  List<Layout.Described> add(RecordBatch batch, int[] widths, Layout layout) {
    var columns = new Layout.Described[widths.length];
    for (boolean numbers : new boolean[] {true, false}) {
      for (int c = 0; c < columns.length; c++) {
        if (batch.view(c).type().leaf().kind().isString() != numbers) {
          columns[c] = add(batch.schema().fields().get(c).name(), batch.view(c), widths[c], layout);
        }
      }
    }
    return List.of(columns);
  }

  private Layout.Described add(String name, ColumnView column, int width, Layout layout) {
    ColumnType type = column.type();
    if (exact) {
      return ArrowBuffers.add(column.plain(), layout);
    } else if (width != StringForms.OBJECTS) {
      return FixedWidth.add(name, column, width, layout);
    } else if (Numbers.holds(type)) {
      return Numbers.add(column, layout);
    } else if (type.kind() != Kind.LIST || !Numbers.holds(type.item().type())) {
      return ArrowBuffers.add(column.plain(), layout);
    }
    Number fill = pads.get(name);
    return fill != null
        ? Numbers.addPadded(name, column.plain(), fill, layout)
        : addRagged(column.plain(), layout);
  }

  private static Layout.Described addRagged(Column lists, Layout layout) {
    Layout.Described items = Numbers.add(lists.children().getFirst(), layout);
    var offsets =
        new Layout.Placed(
            "int32", Shape.of(lists.length() + 1), 0, ArrowBuffers.addOffsets(lists, layout));
    return json -> {
      json.writeStartObject();
      json.writeFieldName("items");
      items.describe(json);
      json.writeFieldName("offsets");
      offsets.describe(json);
      json.writeEndObject();
    };
  }
}
