package dev.millrace.format.text;

import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.Table;
import dev.millrace.format.files.TextSplitter;
import dev.millrace.format.records.RecordLimit;
import dev.millrace.format.table.RecordTable;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.List;

/// Plain text, in which each line that is not blank is a record with the one column `text`. Nothing
/// tells it from a table of one column, so it is read only when it is named.
public final class TextFormat implements Format {
  private static final Schema SCHEMA =
      new Schema(List.of(Field.of("text", ColumnType.of(Kind.TEXT))));
  private static final String SETTING = "--max-record-bytes";

  /// Called by the service loader.
  public TextFormat() {}

  @Override
  public String name() {
    return "text";
  }

  @Override
  public Match match(DataFile file, byte[] head) {
    return Match.NONE;
  }

  @Override
  public Table open(FileSet files) {
    Integer most = files.settings().maxRecordBytes();
    RecordLimit limit =
        most == null ? TextSplitter.usualLimit(SETTING) : new RecordLimit(most, SETTING);
    return new RecordTable<String>(files) {
      @Override
      public Schema schema() {
        return SCHEMA;
      }

      @Override
      public boolean hasRecordsOnLines() {
        return true;
      }

      @Override
      protected Scan<String> newScan(Schema columns) {
        return new Scan<>(
            TextSplitter.plan(
                files.files(),
                files.settings().csvLayout().statedEncoding().orElse(null),
                limit,
                false),
            "lines as rows",
            lines ->
                columns.fields().isEmpty()
                    ? new RecordBatch(columns, lines.size(), List.of())
                    : new RecordBatch(
                        SCHEMA,
                        lines.size(),
                        List.of(
                            Column.of(BytesTensor.of(lines.toArray(String[]::new)))
                                .cast(SCHEMA.fields().getFirst()))));
      }
    };
  }
}
