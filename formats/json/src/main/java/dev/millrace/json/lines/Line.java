package dev.millrace.json.lines;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import dev.millrace.codec.bytes.Encodings;
import dev.millrace.error.DataException;
import dev.millrace.tensor.columns.Sized;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;

/// One line that is not blank, or one element of an array, not yet parsed.
final class Line implements Sized {
  static final int DEEPEST = 100;
  static final int LONGEST_KEY = StreamReadConstraints.DEFAULT_MAX_NAME_LEN;

  private static final JsonFactory JSON =
      JsonFactory.builder()
          // Python writes NaN and Infinity so.
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .recyclerPool(JsonRecyclerPools.newConcurrentDequePool())
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(DEEPEST)
                  .maxStringLength(Integer.MAX_VALUE)
                  .build())
          .build();

  /// Reads the keys and values of an object whose start has been passed.
  interface ObjectReader<T> {
    T read(JsonParser json) throws IOException;
  }

  private final byte[] text;

  /// The values of its file's `key=value` folders.
  final Map<String, String> folders;

  /// What messages call it.
  private final String word;

  Line(byte[] text, Map<String, String> folders, String word) {
    this.word = word;
    this.text = text;
    this.folders = folders;
  }

  /// Gives the line's one object to `reader`.
  ///
  /// @throws DataException if the line is anything else
  <T> T parse(ObjectReader<T> reader) {
    if (!Encodings.isUtf8(text)) {
      throw new DataException("the " + word + " is not UTF-8");
    }
    try (JsonParser json = JSON.createParser(text)) {
      if (json.nextToken() != JsonToken.START_OBJECT) {
        throw new DataException("the " + word + " is not a JSON object");
      }
      T result = reader.read(json);
      if (json.nextToken() != null) {
        throw new DataException(
            "the "
                + word
                + " goes on after its object; "
                + (word.equals("line")
                    ? "each object needs a line of its own"
                    : "a comma is missing"));
      }
      return result;
    } catch (StreamConstraintsException e) {
      throw new DataException(
          "the "
              + word
              + " is past a limit: "
              + e.getOriginalMessage().replaceFirst(", from `.*`", ""),
          null,
          null,
          e);
    } catch (JsonProcessingException e) {
      String place = e.getLocation() == null ? "" : " at byte " + e.getLocation().getByteOffset();
      throw new DataException(
          "the "
              + word
              + " is not valid JSON"
              + place
              + ": "
              + e.getOriginalMessage()
                  .replaceFirst("(?s)( \\((for \\w+ starting|start marker) at|: enable `).*", ""),
          null,
          null,
          e);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /// Returns the value at which `json` stands as JSON, with its numbers as they are written.
  static byte[] textOfValue(JsonParser json) throws IOException {
    var text = new ByteArrayOutputStream();
    try (JsonGenerator copy = JSON.createGenerator(text)) {
      int depth = 0;
      do {
        JsonToken token = json.currentToken();
        depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
        if (token.isNumeric()) {
          copy.writeNumber(json.getText());
        } else {
          copy.copyCurrentEvent(json);
        }
      } while (depth > 0 && json.nextToken() != null);
    }
    return text.toByteArray();
  }

  byte[] payload() {
    return text;
  }

  @Override
  public long bytes() {
    return 16L + text.length;
  }
}
