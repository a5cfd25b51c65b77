package dev.millrace.codec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.csv.Csv;
import dev.millrace.tensor.Feature;
import dev.millrace.text.TextLines;
import dev.millrace.tfrecord.TfRecords;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CodecTest {
  /// Stores each byte inverted, behind a signature. It is registered in the tests'
  /// `META-INF/services`.
  public static final class Inverted implements Codec {
    static final String SIGNATURE = "\0inverted";

    @Override
    public boolean recognises(byte[] head) {
      return new String(head, ISO_8859_1).startsWith(SIGNATURE);
    }

    @Override
    public InputStream decompress(InputStream compressed) throws IOException {
      try (compressed) {
        compressed.skipNBytes(SIGNATURE.length());
        return new ByteArrayInputStream(inverted(compressed.readAllBytes()));
      }
    }
  }

  private static byte[] inverted(byte[] bytes) {
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) ~bytes[i];
    }
    return bytes;
  }

  private static String packed(Path file, byte[] content) throws IOException {
    return Files.writeString(
            file, Inverted.SIGNATURE + new String(inverted(content), ISO_8859_1), ISO_8859_1)
        .toString();
  }

  @Test
  void aCodecOnTheClassPathServesEveryReader(@TempDir Path folder) throws IOException {
    String table = packed(folder.resolve("table"), "a,b\n1,2\n".getBytes(UTF_8));
    assertThat(TextLines.read(table).toList()).containsExactly("a,b", "1,2");
    assertThat(Csv.read(table).first().get(Feature.int64("b")).get()).isEqualTo(2);
    assertThat(Csv.read(table).isIndexable()).isFalse();
    TfRecords.write(List.of(new byte[] {7}), folder + "/plain");
    assertThat(
            TfRecords.read(
                    packed(folder.resolve("records"), Files.readAllBytes(folder.resolve("plain"))))
                .first())
        .containsExactly(7);
  }
}
