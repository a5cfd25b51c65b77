package dev.millrace.delta;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.format.Block;
import dev.millrace.format.ValueRange;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.columns.Literals;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/// The statistics that the log has of one file.
final class FileStatistics {
  private static final ObjectMapper JSON = new ObjectMapper();

  /// Writers cut longer text short.
  private static final int WHOLE_TEXT = 31;

  private final JsonNode stored;
  private final DeltaSchema schema;

  FileStatistics(String json, DeltaSchema schema) {
    this.schema = schema;
    this.stored = parse(json);
  }

  private static JsonNode parse(String json) {
    try {
      return JSON.readTree(json);
    } catch (JsonProcessingException _) {
      return JSON
          .missingNode(); // Some writers put NaN there. The file itself then says what is needed.
    }
  }

  long rows() {
    return stored.path("numRecords").asLong(Block.UNKNOWN);
  }

  ValueRange range(String column) {
    JsonNode nulls = find("nullCount", column);
    Kind kind = schema.kindOf(column);
    Object greatest = bound(find("maxValues", column), kind);
    return new ValueRange(
        bound(find("minValues", column), kind),
        // A timestamp is cut to milliseconds.
        greatest instanceof Instant time && kind == Kind.TIMESTAMP ? time.plusMillis(1) : greatest,
        !nulls.isIntegralNumber() || nulls.asLong() > 0,
        !nulls.isIntegralNumber() || nulls.asLong() != rows());
  }

  private JsonNode find(String statistic, String column) {
    JsonNode node = stored.path(statistic);
    for (String name : schema.physicalPath(column)) {
      node = node.path(name);
    }
    return node;
  }

  /// A decimal may have passed through a float, and so may a float32 that was widened since.
  private static @Nullable Object bound(JsonNode value, Kind kind) {
    boolean isExact =
        kind.isInteger()
            || kind == Kind.DATE
            || kind == Kind.TIMESTAMP
            || (kind == Kind.TEXT && value.asText().getBytes(UTF_8).length <= WHOLE_TEXT);
    return isExact && value.isValueNode() && !value.isNull()
        ? Literals.parse(value.asText(), kind).orElse(null)
        : null;
  }
}
