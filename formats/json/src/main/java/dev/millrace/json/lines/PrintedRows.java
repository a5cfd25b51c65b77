package dev.millrace.json.lines;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.Pure;
import dev.millrace.error.DataException;
import dev.millrace.tensor.DType;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/// Turns lines into what `cat` prints: each value as it is written, under its column's name, and
/// null for a column that the line lacks.
///
/// @param columns the names that every row has
/// @param structs the names of the objects whose fields are columns
record PrintedRows(Set<String> columns, Set<String> structs, Map<String, DType> folderTypes)
    implements Pure<Line, Map<String, Object>> {
  static PrintedRows of(Set<String> columns, Map<String, DType> folderTypes) {
    var structs = new HashSet<String>();
    for (String name : columns) {
      for (int dot = name.indexOf('.'), depth = 0;
          dot >= 0 && depth < Line.DEEPEST;
          dot = name.indexOf('.', dot + 1), depth++) {
        structs.add(name.substring(0, dot));
      }
    }
    structs.removeAll(columns);
    return new PrintedRows(columns, structs, folderTypes);
  }

  @Override
  public Map<String, Object> apply(Line line) {
    var row = new LinkedHashMap<String, Object>();
    columns.forEach(name -> row.put(name, Optional.empty()));
    line.folders.forEach((key, text) ->
        row.put(
            key,
            text.isEmpty()
                ? Optional.empty()
                : folderTypes.get(key) == DType.BYTES ? text : new BigDecimal(text)));
    flatten("", line.parse(PrintedRows::object), row);
    return row;
  }

  private void flatten(String prefix, Map<?, ?> object, Map<String, Object> row) {
    object.forEach((key, value) -> {
      String name = prefix + key;
      if (structs.contains(name) && value instanceof Map<?, ?> inner) {
        flatten(name + ".", inner, row);
      } else if (!(value instanceof Optional<?>)) {
        row.put(name, value);
      } else if (!structs.contains(name)) {
        row.putIfAbsent(name, value);
      }
    });
  }

  private static Map<String, Object> object(JsonParser json) throws IOException {
    var object = new LinkedHashMap<String, Object>();
    for (String key; (key = json.nextFieldName()) != null; ) {
      json.nextToken();
      if (object.put(key, value(json)) != null) {
        throw new DataException("the key '" + key + "' is given twice");
      }
    }
    return object;
  }

  private static Object value(JsonParser json) throws IOException {
    return switch (json.currentToken()) {
      case START_OBJECT -> object(json);
      case START_ARRAY -> {
        var items = new ArrayList<>();
        while (json.nextToken() != JsonToken.END_ARRAY) {
          items.add(value(json));
        }
        yield items;
      }
      case VALUE_NUMBER_INT -> json.getNumberValue();
      case VALUE_NUMBER_FLOAT ->
          Double.isFinite(json.getDoubleValue()) ? (Object) json.getDoubleValue() : json.getText();
      case VALUE_TRUE, VALUE_FALSE -> json.getBooleanValue();
      case VALUE_NULL -> Optional.empty();
      default -> json.getText();
    };
  }
}
