package dev.millrace.python;

import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/// Decides, once for each column, whether NumPy gets its strings as objects or at a fixed width. A
/// fixed width needs no Python object for each string, but suits only short ones, and loses a zero
/// at a string's end.
final class StringForms {
  /// Stands for objects, in place of a width.
  static final int OBJECTS = 0;

  private static final int LONGEST = 64;

  /// A first batch with fewer rows says too little, so the files' first rows are read too.
  private static final int ENOUGH_ROWS = 200;

  private final Pipeline pipeline;
  private final Map<String, Integer> widths;

  /// Takes the widths that are settled: by the user, or by an earlier process of the same loader.
  StringForms(Pipeline pipeline, Map<String, Integer> settled) {
    this.pipeline = pipeline;
    this.widths = new ConcurrentHashMap<>(settled);
  }

  /// Returns the least width of each column's strings, or [#OBJECTS].
  synchronized int[] widthsIn(RecordBatch batch) {
    List<String> names = batch.schema().names();
    var candidates = new ArrayList<String>();
    for (int c = 0; c < names.size(); c++) {
      if (mayBeFixed(batch.view(c).type()) && !widths.containsKey(names.get(c))) {
        candidates.add(names.get(c));
      }
    }
    candidates.forEach(name -> widen(name, batch));
    candidates.removeIf(name -> widths.getOrDefault(name, OBJECTS) == OBJECTS);
    if (batch.rows() < ENOUGH_ROWS && !candidates.isEmpty()) {
      for (RecordBatch rows : pipeline.sample(candidates)) {
        rows.schema().names().forEach(name -> widen(name, rows));
      }
    }
    return names.stream().mapToInt(name -> widths.getOrDefault(name, OBJECTS)).toArray();
  }

  private static boolean mayBeFixed(ColumnType type) {
    return type.kind() == Kind.FIXED_LIST
        ? type.item().nulls() != Field.Nulls.SOME && mayBeFixed(type.item().type())
        : type.kind() == Kind.TEXT || type.kind() == Kind.BINARY;
  }

  private void widen(String name, RecordBatch rows) {
    Column strings = rows.column(rows.schema().indexOf(name)).leaf();
    int width = FixedWidth.neededBy(strings);
    widths.merge(
        name,
        width > LONGEST || hasZero(strings) ? OBJECTS : width,
        (one, other) -> one == OBJECTS || other == OBJECTS ? OBJECTS : Math.max(one, other));
  }

  /// A zero anywhere shows that the bytes are no text, so that some string may end in one.
  private static boolean hasZero(Column strings) {
    var bytes = (byte[]) strings.values();
    for (int i = strings.start(strings.length()) - 1; i >= 0; i--) {
      if (bytes[i] == 0) {
        return true;
      }
    }
    return false;
  }
}
