package dev.millrace.json;

import dev.millrace.Dataset;
import dev.millrace.format.ReadSettings;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import java.util.List;

/// Reads JSON Lines: one object on each line, in UTF-8, plain or compressed.
///
/// ```java
/// Dataset<Row> rows = JsonLines.read("logs/*.jsonl.zst", int64("label"), floats("user.age").withDefault(0), bytes("tags").variableLength().orEmpty());
/// ```
///
/// An inner object's fields are called `parent.child`. A key that is absent or null is a missing
/// value. Folders named `key=value` below the path give a field `key`. It resumes exactly, and
/// uncompressed files can be shuffled globally.
public final class JsonLines {
  private JsonLines() {}

  /// Returns the rows of a file, a folder or a glob, in sorted order.
  ///
  /// @param fields the fields to read. With none, they are inferred from the start of the files,
  ///   and a row lacks those that its line lacks.
  public static Dataset<Row> read(String path, Feature<?>... fields) {
    return reader().read(path, fields);
  }

  /// Like [#read(String, Feature...)], for several files, folders or globs.
  public static Dataset<Row> read(List<DataFile> paths, Feature<?>... fields) {
    return reader().read(paths, fields);
  }

  /// Returns a reader whose limits can be changed.
  public static JsonLinesReader reader() {
    return new JsonLinesReader(ReadSettings.defaults());
  }
}
