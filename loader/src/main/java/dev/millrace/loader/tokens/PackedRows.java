package dev.millrace.loader.tokens;

import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.Shape;
import dev.millrace.text.Packing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/// Copies documents into rows of one length. Each row also has the `segment_ids` and the
/// `positions` of its tokens.
///
/// Rows of whole documents have what Transformers takes too: `position_ids`, from which it finds
/// the documents, and `labels`, of which each document's first is ignored.
final class PackedRows {
  private static final String POSITION_IDS = "position_ids";

  /// A list that is packed.
  ///
  /// @param stored its place in a document's row, or -1 for the tokens
  /// @param filling a row's worth of what it has in the padding
  /// @param atSeparator one value, for the place after each document
  private record Packed(String name, Kind kind, int stored, Object filling, Object atSeparator) {}

  private final RowForm form;
  private final List<Packed> lists = new ArrayList<>();
  private final boolean makesLabels;
  private final Schema schema;

  /// Takes the columns of a document, and the one that is tokenised or packed.
  PackedRows(RowForm form, Schema document, String column, boolean isText) {
    this.form = form;
    Kind stored = isText ? Kind.INT64 : itemsOf(document.find(column).orElseThrow());
    Kind ofTokens = stored == Kind.UINT16 ? Kind.INT64 : stored;
    if (!ofTokens.isInteger()) {
      throw new IllegalArgumentException(
          "the column '" + column + "' holds " + ofTokens + ", and no tokens");
    }
    lists.add(
        new Packed(
            form.tokens(),
            ofTokens,
            -1,
            filled(form.tokens(), ofTokens, form.padding(), form.limit()),
            filled(form.tokens(), ofTokens, form.separator().orElse(0), 1)));
    for (Field field : document.fields()) {
      if (!field.name().equals(column)) {
        Object filling =
            filled(field.name(), itemsOf(field), form.fillOf(field.name()), form.limit());
        lists.add(
            new Packed(
                field.name(), itemsOf(field), document.indexOf(field.name()), filling, filling));
      }
    }
    this.makesLabels =
        isWhole() && lists.stream().noneMatch(list -> list.name.equals(RowForm.LABELS));
    var fields = new ArrayList<>(lists.stream().map(list -> field(list.name, list.kind)).toList());
    fields.addAll(
        1,
        List.of(
            field(Packing.SEGMENTS.name(), Kind.INT32),
            field(Packing.POSITIONS.name(), Kind.INT32)));
    fields.addAll(makesLabels ? List.of(field(RowForm.LABELS, Kind.INT64)) : List.of());
    fields.addAll(isWhole() ? List.of(field(POSITION_IDS, Kind.INT64)) : List.of());
    this.schema = new Schema(fields);
    if (Set.copyOf(schema.names()).size() < fields.size()) {
      throw new IllegalArgumentException(
          "packing makes columns of its own, so these are not all different: "
              + schema.names()
              + "; leave the stored one out of columns");
    }
  }

  private boolean isWhole() {
    return form.mode() == RowForm.Mode.WHOLE;
  }

  private static Kind itemsOf(Field list) {
    Kind kind = list.type().kind().isList() ? list.type().item().type().kind() : Kind.NULL;
    if (!kind.isInteger() && !kind.isFloat() && kind != Kind.BOOL) {
      throw new IllegalArgumentException(
          "the column '"
              + list.name()
              + "' is no list of numbers, so pack has no place for it; leave it out of columns");
    }
    return kind;
  }

  private Field field(String name, Kind kind) {
    return Field.of(name, ColumnType.of(kind).inShape(Shape.of(form.limit())));
  }

  private static Object filled(String name, Kind kind, long value, int count) {
    var values = new ColumnBuilder(ColumnType.of(kind), count);
    if (!IntStream.range(0, count).allMatch(place -> values.setLong(place, value))) {
      throw new IllegalArgumentException(
          "'" + name + "' holds " + kind + ", so it cannot be filled with " + value);
    }
    return values.values();
  }

  RecordBatch of(List<List<Slice>> rows) {
    int length = form.limit();
    int size = Math.multiplyExact(rows.size(), length);
    List<Object> arrays =
        new ArrayList<>(lists.stream().map(list -> list.kind.newArray(size)).toList());
    var segments = new int[size];
    var positions = new int[size];
    for (int row = 0; row < rows.size(); row++) {
      int at = row * length;
      int segment = 0;
      for (Slice slice : rows.get(row)) {
        copy(slice, arrays, at);
        Arrays.fill(segments, at, at + slice.size(), ++segment);
        count(positions, at, slice.from(), slice.size());
        if (form.mode() == RowForm.Mode.RUNS && form.separator().isPresent()) {
          findDocuments(new Span(arrays.getFirst(), at, slice.size()), segments, positions);
        }
        at += slice.size();
      }
      for (int list = 0; list < lists.size(); list++) {
        System.arraycopy(lists.get(list).filling, 0, arrays.get(list), at, (row + 1) * length - at);
      }
    }
    if (isWhole()) {
      separate(arrays, segments, positions);
    }
    arrays.addAll(1, List.of(segments, positions));
    return new RecordBatch(
        schema,
        rows.size(),
        IntStream.range(0, arrays.size())
            .mapToObj(c -> {
              ColumnType type = schema.fields().get(c).type();
              return Column.nested(
                  type, rows.size(), List.of(Column.of(type.leaf(), size, arrays.get(c))));
            })
            .toList());
  }

  private static void count(int[] positions, int at, int first, int count) {
    for (int i = 0; i < count; i++) {
      positions[at + i] = first + i;
    }
  }

  private static void widen(short[] narrow, int from, long[] wide, int at, int count) {
    for (int i = 0; i < count; i++) {
      wide[at + i] = Short.toUnsignedInt(narrow[from + i]);
    }
  }

  private void copy(Slice slice, List<Object> arrays, int at) {
    Span tokens = slice.slab().tokens(slice.document());
    int own = Math.min(slice.to(), tokens.length()) - slice.from();
    for (int list = 0; list < lists.size(); list++) {
      Packed packed = lists.get(list);
      Span values =
          packed.stored < 0
              ? tokens
              : Span.of(slice.slab().documents().row(slice.document()), packed.stored);
      if (values.array() instanceof short[] narrow && arrays.get(list) instanceof long[] wide) {
        widen(narrow, values.from() + slice.from(), wide, at, own);
      } else {
        System.arraycopy(values.array(), values.from() + slice.from(), arrays.get(list), at, own);
      }
      if (own < slice.size()) {
        System.arraycopy(packed.atSeparator, 0, arrays.get(list), at + own, 1);
      }
    }
  }

  /// A run of a flat file has a new document after each separator.
  private void findDocuments(Span run, int[] segments, int[] positions) {
    long separator = form.separator().orElseThrow();
    for (int i = 1, at = run.from() + 1; i < run.length(); i++, at++) {
      boolean begins = run.integer(i - 1) == separator;
      segments[at] = segments[at - 1] + (begins ? 1 : 0);
      positions[at] = begins ? 0 : positions[at - 1] + 1;
    }
  }

  /// The padding counts its places as a document would, so that it is one sequence to attention.
  private void separate(List<Object> arrays, int[] segments, int[] positions) {
    var tokens = new Span(arrays.getFirst(), 0, segments.length);
    long ignored = form.fillOf(RowForm.LABELS);
    if (makesLabels) {
      arrays.add(
          IntStream.range(0, segments.length)
              .mapToLong(at -> positions[at] == 0 ? ignored : tokens.integer(at))
              .toArray());
    }
    for (int list = 1; list < lists.size(); list++) {
      for (int at = 0; lists.get(list).name.equals(RowForm.LABELS) && at < segments.length; at++) {
        if (positions[at] == 0) {
          System.arraycopy(lists.get(list).filling, 0, arrays.get(list), at, 1);
        }
      }
    }
    var ids = new long[segments.length];
    for (int at = 0; at < ids.length; at++) {
      ids[at] =
          segments[at] > 0
              ? positions[at]
              : at % form.limit() > 0 && segments[at - 1] == 0 ? ids[at - 1] + 1 : 0;
    }
    arrays.add(ids);
  }
}
