package dev.millrace.loader.tokens;

import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.List;
import java.util.stream.IntStream;

/// Gathers documents into a batch, one to a row, with all their columns.
///
/// @param document the columns of a document
/// @param column the one that is tokenised or counted
record ListedRows(RowForm form, Schema document, String column, boolean isText) {
  ListedRows {
    if (!isText && !document.find(column).orElseThrow().type().kind().isList()) {
      throw new IllegalArgumentException(
          "the column '"
              + column
              + "' is no list, so it has no tokens to count; name one that is, or a tokenizer");
    }
  }

  RecordBatch of(List<List<Slice>> rows) {
    List<Slice> slices = rows.stream().map(List::getFirst).toList();
    List<Span> tokens =
        slices.stream().map(slice -> slice.slab().tokens(slice.document())).toList();
    List<SharedRows.Place> stored =
        slices.stream().map(slice -> slice.slab().documents().row(slice.document())).toList();
    RecordBatch batch =
        rows.isEmpty()
            ? RecordBatch.of(document, 0, RecordBatch.builders(document, 0))
            : RecordBatch.gather(
                stored.stream().map(SharedRows.Place::batch).toList(),
                IntStream.range(0, rows.size()).toArray(),
                stored.stream().mapToInt(SharedRows.Place::row).toArray());
    if (isText) {
      return withTokens(batch, slices, tokens);
    }
    boolean isCut =
        IntStream.range(0, rows.size())
            .anyMatch(row -> slices.get(row).size() < tokens.get(row).length());
    return !isCut
        ? batch
        : new RecordBatch(
            document,
            batch.rows(),
            batch.columns().stream()
                .map(lists -> lists.type().kind() == Kind.LIST ? cut(lists, slices, tokens) : lists)
                .toList());
  }

  private RecordBatch withTokens(RecordBatch batch, List<Slice> slices, List<Span> tokens) {
    var field = Field.of(form.tokens(), ColumnType.of(Kind.INT64).inList());
    var lists = new ColumnBuilder(field.type(), batch.rows());
    for (int row = 0; row < batch.rows(); row++) {
      int size = slices.get(row).size();
      int first = lists.setItems(row, size);
      lists.child(0).set(first, tokens.get(row).array(), tokens.get(row).from(), size);
    }
    return batch
        .select(
            IntStream.range(0, document.fields().size())
                .filter(c -> c != document.indexOf(column))
                .toArray())
        .with(field, lists.build(batch.rows()));
  }

  /// A list that is as long as its row's tokens is cut with them.
  private static Column cut(Column lists, List<Slice> slices, List<Span> tokens) {
    var offsets = new int[lists.length() + 1];
    for (int row = 0; row < lists.length(); row++) {
      int length = lists.start(row + 1) - lists.start(row);
      offsets[row + 1] =
          offsets[row] + (length == tokens.get(row).length() ? slices.get(row).size() : length);
    }
    int[] kept =
        IntStream.range(0, lists.length())
            .flatMap(row ->
                IntStream.range(
                    lists.start(row), lists.start(row) + offsets[row + 1] - offsets[row]))
            .toArray();
    Column all = lists.children().getFirst();
    var items =
        new RecordBatch(new Schema(List.of(lists.type().item())), all.length(), List.of(all));
    return Column.lists(
            lists.type(),
            lists.length(),
            RecordBatch.gather(List.of(items), new int[kept.length], kept).column(0),
            offsets)
        .withValidity(lists.validity());
  }
}
