package dev.millrace.json.lines;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.codec.bytes.Encodings;
import dev.millrace.error.DataException;
import dev.millrace.format.records.RecordParser;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.columns.TextValues;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/// Parses lines into columns. It follows a line's keys, through objects and lists, to each column
/// that is wanted.
final class LineParser implements RecordParser<Line> {
  private final Schema schema;
  private final KeyNode root;
  private final boolean mayBePlain;

  LineParser(Schema schema) {
    this.schema = schema;
    this.root = KeyNode.treeOf(schema.names());
    this.mayBePlain =
        schema.fields().stream()
            .map(field -> field.type().kind())
            .noneMatch(kind -> kind.isNested() || kind == Kind.JSON);
  }

  @Override
  public RecordBatch parse(List<? extends Line> lines) {
    ColumnBuilder[] columns = RecordBatch.builders(schema, lines.size());
    for (int row = 0; (columns.length > 0 || schema.isComplete()) && row < lines.size(); row++) {
      write(lines.get(row), columns, row);
    }
    return RecordBatch.of(schema, lines.size(), columns);
  }

  private void write(Line line, ColumnBuilder[] columns, int row) {
    var scanner = new PlainLineScanner(line.payload(), schema.isComplete(), columns, row);
    boolean[] written =
        mayBePlain && Encodings.isUtf8(line.payload()) && scanner.scan(root)
            ? scanner.written
            : parsed(line, columns, row);
    for (int c = 0; c < columns.length; c++) {
      if (!written[c]) {
        String name = schema.fields().get(c).name();
        String folder = line.folders.getOrDefault(name, "");
        if (folder.isEmpty()) {
          columns[c].setNull(row);
        } else {
          TextValues.set(columns[c], row, folder.getBytes(UTF_8), name);
        }
      }
    }
  }

  private boolean[] parsed(Line line, ColumnBuilder[] columns, int row) {
    try {
      return line.parse(json -> new Writing(json, columns, row).object(root)).written;
    } catch (DataException e) {
      // A fault in the syntax comes first, since no field was inferred from such a line.
      var _ = line.parse(JsonParser::skipChildren);
      throw e;
    }
  }

  /// The writing of one line.
  private final class Writing {
    private final JsonParser json;
    private final ValueWriter values;

    // For each column, where its next value goes, which may be inside its lists, and whether that
    // has been given.
    private final ColumnBuilder[] targets;
    private final int[] rows;
    final boolean[] written;

    Writing(JsonParser json, ColumnBuilder[] columns, int row) {
      this.json = json;
      this.values = new ValueWriter(json, schema.isComplete());
      this.targets = columns.clone();
      this.rows = new int[columns.length];
      this.written = new boolean[columns.length];
      Arrays.fill(rows, row);
    }

    Writing object(KeyNode parent) throws IOException {
      KeyNode previous = null;
      while (true) {
        KeyNode field = previous == null ? parent.firstChild : previous.following;
        String key = field != null && json.nextFieldName(field.key) ? field.key.getValue() : null;
        if (key == null) {
          if ((field == null ? json.nextToken() : json.currentToken()) != JsonToken.FIELD_NAME) {
            return this;
          }
          key = json.currentName();
          field = parent.child(key, previous);
        }
        previous = field != null && field.isChildOf(parent) ? field : previous;
        json.nextToken();
        if (field != null) {
          value(field);
        } else {
          values.passOver(parent.nameOf(key));
        }
      }
    }

    private void value(KeyNode field) throws IOException {
      JsonToken token = json.currentToken();
      if (token == JsonToken.VALUE_NULL) {
        return;
      }
      if (field.feature >= 0 && (field.children.isEmpty() || token.isScalarValue())) {
        claim(field, field.feature);
        values.write(
            schema.fields().get(field.feature), targets[field.feature], rows[field.feature]);
      } else if (token == JsonToken.START_OBJECT) {
        object(field);
      } else if (token == JsonToken.START_ARRAY) {
        array(field);
      } else {
        throw new DataException("'" + field.name + "' is not an object here, so it has no fields");
      }
    }

    private void claim(KeyNode field, int column) {
      if (written[column]) {
        throw new DataException("the key '" + field.name + "' is given twice");
      }
      written[column] = true;
    }

    /// Each column below a list of objects gets an item for each object.
    private void array(KeyNode field) throws IOException {
      ColumnBuilder[] lists = targets.clone();
      int[] listRows = rows.clone();
      for (int column : field.features) {
        claim(field, column);
        if (lists[column].type().kind() != Kind.LIST) {
          throw new DataException(
              "'"
                  + field.name
                  + "' is a list here, which does not fit "
                  + schema.fields().get(column));
        }
        lists[column].setItems(listRows[column], 0);
        targets[column] = lists[column].child(0);
      }
      while (json.nextToken() != JsonToken.END_ARRAY) {
        for (int column : field.features) {
          rows[column] = lists[column].addItem(listRows[column]);
          written[column] = false;
        }
        value(field);
        for (int column : field.features) {
          if (!written[column]) {
            targets[column].setNull(rows[column]);
          }
        }
      }
      for (int column : field.features) {
        targets[column] = lists[column];
        rows[column] = listRows[column];
        written[column] = true;
      }
    }
  }
}
