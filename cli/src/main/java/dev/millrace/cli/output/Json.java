package dev.millrace.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.bytes.Encodings;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Writes maps, lists, numbers, text and tensors as JSON.
public final class Json {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(
              com.fasterxml.jackson.core.json.JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
          .build();

  private Json() {}

  /// Returns one line. Bytes are a string where they are valid UTF-8, a scalar tensor is its value,
  /// any other tensor is a flat list, and an empty `Optional` is null.
  public static byte[] line(Object value) {
    return encode(value, false);
  }

  public static byte[] pretty(Object value) {
    return encode(value, true);
  }

  private static byte[] encode(Object value, boolean pretty) {
    var bytes = new ByteArrayOutputStream();
    try (JsonGenerator json = FACTORY.createGenerator(bytes)) {
      write(pretty ? json.useDefaultPrettyPrinter() : json, value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /// Returns the plain values at the top of a JSON object, as text. Anything else has none.
  public static Map<String, String> fields(byte[] object) {
    var fields = new HashMap<String, String>();
    try (JsonParser json = FACTORY.createParser(object)) {
      json.nextToken();
      while (json.nextToken() == JsonToken.FIELD_NAME) {
        String name = json.currentName();
        json.nextToken();
        fields.put(name, json.getText());
        json.skipChildren();
      }
      return fields;
    } catch (IOException _) {
      return Map.of();
    }
  }

  /// Returns the list of texts under `key` at the top of a JSON object, or none.
  public static List<String> texts(byte[] object, String key) {
    var texts = new ArrayList<String>();
    try (JsonParser json = FACTORY.createParser(object)) {
      for (JsonToken token; (token = json.nextToken()) != null; ) {
        if (token == JsonToken.VALUE_STRING
            && json.getParsingContext().pathAsPointer().toString().startsWith("/" + key + "/")) {
          texts.add(json.getText());
        }
      }
      return texts;
    } catch (IOException _) {
      return List.of();
    }
  }

  public static Map<String, String> base64(byte[] bytes) {
    return Map.of("base64", Base64.getEncoder().encodeToString(bytes));
  }

  private static void write(JsonGenerator json, @Nullable Object value) throws IOException {
    switch (value) {
      case null -> json.writeNull();
      case Optional<?> optional -> write(json, optional.orElse(null));
      case Map<?, ?> map -> {
        json.writeStartObject();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
          json.writeFieldName(String.valueOf(entry.getKey()));
          write(json, entry.getValue());
        }
        json.writeEndObject();
      }
      case Collection<?> list -> {
        json.writeStartArray();
        for (Object member : list) {
          write(json, member);
        }
        json.writeEndArray();
      }
      case Row row -> {
        var features = new LinkedHashMap<String, Object>();
        row.names().forEach(name -> features.put(name, row.find(name)));
        write(json, features);
      }
      case Tensor tensor ->
          write(json, tensor.shape().rank() == 0 ? valuesOf(tensor).getFirst() : valuesOf(tensor));
      case byte[] bytes ->
          write(json, Encodings.isUtf8(bytes) ? new String(bytes, UTF_8) : base64(bytes));
      // The shortest form of a subnormal float is far from its value when it is read as a double.
      case Float number when Math.abs(number) >= Float.MIN_NORMAL -> json.writeNumber(number);
      case Float number -> json.writeNumber(number.doubleValue());
      case Double number -> json.writeNumber(number);
      case Number number -> json.writeNumber(number.longValue());
      case Boolean flag -> json.writeBoolean(flag);
      default -> json.writeString(value.toString());
    }
  }

  private static List<?> valuesOf(Tensor tensor) {
    return switch (tensor) {
      case BytesTensor strings -> strings.toList();
      case LongTensor longs -> Arrays.stream(longs.toArray()).boxed().toList();
      case DoubleTensor doubles -> Arrays.stream(doubles.toArray()).boxed().toList();
      default -> {
        float[] floats = tensor.toFloats().toArray();
        yield IntStream.range(0, floats.length).mapToObj(i -> floats[i]).toList();
      }
    };
  }
}
