package dev.millrace.image.decode;

import static dev.millrace.Parallelism.AUTOTUNE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.Dataset;
import dev.millrace.error.DataException;
import dev.millrace.image.Images;
import dev.millrace.tensor.UInt8Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Compares with TensorFlow's answers on the public test files, where those lie beside the
/// checkout.
class CorpusTest {
  private static final Path CORPUS =
      Path.of(System.getProperty("millrace.root"), "../shared/corpus");

  private static JsonNode read(String name) throws IOException {
    assumeTrue(Files.isDirectory(CORPUS), "the corpus is not here");
    return new ObjectMapper().readTree(CORPUS.resolve(name).toFile());
  }

  @ParameterizedTest
  @ValueSource(strings = {"turbojpeg", "tensorflow", "imageio"})
  void pixelsMatchWithEveryDecoder(String name) throws Exception {
    JsonNode images = read("pixels.json");
    JpegDecoder decoder = DecodingTest.decoder(name);
    var unread = new ArrayList<String>();
    for (var image : images.properties()) {
      byte[] bytes = Files.readAllBytes(CORPUS.resolve(image.getKey()));
      JsonNode expected = image.getValue();
      Pixels pixels;
      try {
        pixels =
            image.getKey().endsWith(".jpg")
                ? Decoding.DEFAULT.jpeg(bytes, decoder, new Scratch(false))
                : Decoding.DEFAULT.decode(bytes);
      } catch (DataException _) {
        unread.add(image.getKey());
        continue;
      }
      assertThat(List.of(pixels.height(), pixels.width(), 3).toString().replace(" ", ""))
          .isEqualTo(expected.get("shape").toString());
      assertThat(
              HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(pixels.data())))
          .as(image.getKey())
          .isEqualTo(expected.get("sha256").asText());
      float[] small =
          Images.resize(UInt8Tensor.wrap(pixels.data(), pixels.height(), pixels.width(), 3), 2, 2)
              .toArray();
      for (int i = 0; i < small.length; i++) {
        assertThat(small[i])
            .as(image.getKey())
            .isCloseTo(expected.get("resized_2x2").get(i).floatValue(), within(1e-3f));
      }
    }
    assertThat(unread)
        .as("ImageIO has no arithmetic coding")
        .isEqualTo(
            name.equals("imageio") ? List.of("public/jpeg-turbo/testimgari.jpg") : List.of());
  }

  @Test
  void interleaveHasTfDatasOrder() throws IOException {
    for (JsonNode each : read("interleave.json")) {
      Function<Long, Dataset<Long>> inner =
          i -> Dataset.range(10 * i, 10 * i + each.get("lens").get(i.intValue()).asLong());
      Dataset<Long> inputs = Dataset.range(each.get("lens").size());
      int cycle = each.get("cycle").asInt();
      int block = each.get("block").asInt();
      assertThat(inputs.interleave(inner, cycle, block).toList())
          .isEqualTo(each.get("out").valueStream().map(JsonNode::asLong).toList())
          .isEqualTo(inputs.interleave(inner, cycle, block, AUTOTUNE).toList());
    }
  }
}
