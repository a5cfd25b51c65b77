package dev.millrace.auto.run;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/// Reads and writes the small JSON files in a run's folder.
final class JsonFiles {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private JsonFiles() {}

  /// Returns the file's content. A file that is absent or is not JSON has no fields.
  static JsonNode read(DataFile file) {
    try {
      return file.isFile() ? MAPPER.readTree(file.read()) : MissingNode.getInstance();
    } catch (IOException _) {
      return MissingNode.getInstance();
    }
  }

  /// Returns the texts in the list `key`, or none.
  static List<String> texts(JsonNode object, String key) {
    return object.path(key).valueStream().map(JsonNode::asText).toList();
  }

  static void write(DataFile file, Object value) {
    try {
      file.write(MAPPER.writerWithDefaultPrettyPrinter().writeValueAsBytes(value));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
