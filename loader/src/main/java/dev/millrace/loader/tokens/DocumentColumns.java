package dev.millrace.loader.tokens;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.format.table.DataSource;
import dev.millrace.loader.columns.ColumnForms;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.operator.Step;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The columns of one source's documents, and the way from a row to its tokens.
final class DocumentColumns {
  // A chat that Python has prepared says where it was made from, and what was wrong with it.
  private static final Field FILE = Field.of("source_file", ColumnType.of(Kind.TEXT));
  private static final Field LINE = Field.of("source_line", ColumnType.of(Kind.INT64));
  private static final Field RECORD = Field.of("source_record", ColumnType.of(Kind.INT64));
  private static final Field PROBLEM = Field.of("problem", ColumnType.of(Kind.TEXT));

  /// The columns that the table is asked for.
  final Schema stored;

  /// The columns of a document's row.
  final Schema schema;

  final int documentAt;

  /// The place of the labels, or -1.
  final int labelsAt;

  private final LoadOptions options;
  private final RowForm form;
  private final UnaryOperator<RecordBatch> finish;
  private final String stage;
  private final @Nullable String preparedFrom;

  DocumentColumns(
      LoadOptions options, RowForm form, ColumnForms forms, DataSource data, int source) {
    Schema wanted = forms.wantedFrom(data);
    this.options = options;
    this.form = form;
    this.finish = forms.from(wanted);
    this.stage = data.stageName();
    this.preparedFrom = options.preparedFrom.isEmpty() ? null : options.preparedFrom.get(source);
    this.stored =
        preparedFrom == null
            ? wanted
            : new Schema(
                Stream.concat(wanted.fields().stream(), Stream.of(FILE, LINE, RECORD, PROBLEM))
                    .toList());
    this.schema = forms.schema();
    this.documentAt = schema.indexOf(requireNonNull(options.document()));
    int labels = schema.indexOf(RowForm.LABELS);
    this.labelsAt =
        labels >= 0
                && labels != documentAt
                && options.tokenizer == null
                && holdsIntegerLists(schema.fields().get(labels).type())
            ? labels
            : -1;
  }

  static boolean holdsIntegerLists(ColumnType type) {
    return type.kind().isList() && type.item().type().kind().isInteger();
  }

  String stage() {
    return stage;
  }

  boolean isText() {
    return options.tokenizer != null;
  }

  /// Returns whether the tokens are the only column, so that their number is all there is to find
  /// out.
  boolean isPlain() {
    return !isText() && stored.fields().size() == 1;
  }

  /// Returns all that decides the documents' lengths, or empty if a function of the user's does.
  Optional<String> id() {
    String steps =
        options.tokenizer == null
            ? ""
            : options.tokenizer.step() instanceof Step<?, ?> step ? step.fingerprint() : null;
    return Optional.ofNullable(steps)
        .map(known ->
            List.of(
                    known,
                    options.document() + "",
                    stored.fields(),
                    stored.isComplete(),
                    new TreeMap<>(options.defaults),
                    labelsAt < 0 ? 0 : form.fillOf(RowForm.LABELS),
                    form.isPacked() && schema.fields().size() > 1)
                .toString());
  }

  /// Returns about how many bytes of the files a token takes.
  int bytesOfToken() {
    return isText()
        ? 4
        : Math.max(1, stored.fields().getFirst().type().leaf().kind().width())
            * Math.min(2, schema.fields().size());
  }

  private static Object valueOf(Field field, RecordBatch rows, int row) {
    Object value = requireNonNull(rows.column(rows.schema().indexOf(field.name())).get(row));
    return value instanceof byte[] text ? new String(text, UTF_8) : value;
  }

  IntFunction<Origin> originsOf(RecordBatch rows, IntFunction<Origin> ofStored) {
    return preparedFrom == null
        ? ofStored
        : row -> {
          String file = preparedFrom + valueOf(FILE, rows, row);
          long line = (Long) valueOf(LINE, rows, row);
          return line > 0
              ? Origin.ofLine(file, line)
              : new Origin(
                  Optional.of(file),
                  OptionalLong.of((Long) valueOf(RECORD, rows, row)),
                  OptionalLong.empty(),
                  OptionalLong.empty());
        };
  }

  /// Gives rows their final form.
  ///
  /// @throws DataException if any is bad
  RecordBatch finished(RecordBatch rows) {
    for (int row = 0; preparedFrom != null && row < rows.rows(); row++) {
      if (!valueOf(PROBLEM, rows, row).equals("")) {
        throw new DataException((String) valueOf(PROBLEM, rows, row), null, "prepare chats", null);
      }
    }
    RecordBatch batch = finish.apply(rows);
    for (int c = 0; c < schema.fields().size() && !isText(); c++) {
      if (form.isPacked() || c == documentAt || c == labelsAt) {
        requireLikeTokens(batch, c);
      }
    }
    return batch;
  }

  private void requireLikeTokens(RecordBatch batch, int column) {
    Column lists = batch.column(column);
    Column tokens = batch.column(documentAt);
    String name = schema.fields().get(column).name();
    if (lists.hasNulls() && (form.isPacked() || column == labelsAt)) {
      throw new DataException("'" + name + "' has nulls, which cannot be packed or counted");
    }
    for (int row = 0; form.isPacked() && row < batch.rows(); row++) {
      if (lists.start(row + 1) != tokens.start(row + 1)) {
        throw new DataException(
            "'"
                + name
                + "' has "
                + Span.of(lists, row).length()
                + " values, but '"
                + form.tokens()
                + "' has "
                + Span.of(tokens, row).length()
                + ", so they cannot be packed together");
      }
    }
  }

  /// Returns a document's tokens. It tokenises text each time.
  Span tokensOf(SharedRows.Place document) {
    if (options.tokenizer == null) {
      return Span.of(document, documentAt);
    }
    RecordBatch text =
        document.batch().schema().fields().size() == 1
            ? document.batch()
            : document.batch().select(new int[] {documentAt});
    Tensor ids =
        options
            .tokenizer
            .step()
            .apply(text.row(document.row()))
            .get(Feature.int64(form.tokens()).variableLength());
    return new Span(ids.array(), 0, ids.size());
  }

  /// Returns which of some documents' labels count, or null if they have none.
  @Nullable LabelRuns labelsOf(Documents documents, int[] lengths) {
    return labelsAt < 0
        ? null
        : LabelRuns.of(
            IntStream.range(0, lengths.length)
                .mapToObj(document ->
                    lengths[document] == Lengths.BAD
                        ? new Span(lengths, 0, 0)
                        : Span.of(documents.row(document), labelsAt))
                .toList(),
            form.fillOf(RowForm.LABELS));
  }
}
