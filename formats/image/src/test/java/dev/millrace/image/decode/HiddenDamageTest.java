package dev.millrace.image.decode;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageWriteParam;
import javax.imageio.ImageWriter;
import javax.imageio.stream.MemoryCacheImageOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HiddenDamageTest {
  private static byte[] encoded(BufferedImage image, String format, boolean progressive)
      throws IOException {
    ImageWriter writer = ImageIO.getImageWritersByFormatName(format).next();
    ImageWriteParam settings = writer.getDefaultWriteParam();
    if (progressive) {
      settings.setProgressiveMode(ImageWriteParam.MODE_DEFAULT);
    }
    var bytes = new ByteArrayOutputStream();
    try (var out = new MemoryCacheImageOutputStream(bytes)) {
      writer.setOutput(out);
      writer.write(null, new IIOImage(image, null, null), settings);
    }
    return bytes.toByteArray();
  }

  private static byte[] spliced(byte[] bytes, int from, int to, byte... added) {
    return ByteBuffer.allocate(bytes.length - (to - from) + added.length)
        .put(bytes, 0, from)
        .put(added)
        .put(bytes, to, bytes.length - to)
        .array();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHarmlessWarningPassesButHidesNoLoss(boolean progressive) throws IOException {
    var image = new BufferedImage(70, 50, BufferedImage.TYPE_3BYTE_BGR);
    image.setRGB(0, 0, 70, 50, new Random(1).ints(70 * 50).toArray(), 0, 70);
    byte[] whole = encoded(image, "jpeg", progressive);
    // Stray bytes after the JFIF segment.
    byte[] quirky = spliced(whole, 20, 20, (byte) 1, (byte) 2);
    byte[] lossy = spliced(quirky, quirky.length - 200, quirky.length - 2);
    for (JpegDecoder decoder :
        Stream.of("turbojpeg", "imageio")
            .flatMap(name -> JpegDecoders.named(name).stream())
            .toList()) {
      Function<byte[], byte[]> decode =
          bytes -> Decoding.DEFAULT.jpeg(bytes, decoder, new Scratch(false)).data();
      assertThat(decode.apply(quirky)).isEqualTo(decode.apply(whole));
      assertThatThrownBy(() -> decode.apply(lossy))
          .as(decoder.name())
          .hasMessageContaining("damaged");
    }
  }

  @Test
  void tiffAndPnmGiveTheirSamplesAsStoredAndFailWhenCut() throws IOException {
    var deep = new BufferedImage(2, 1, BufferedImage.TYPE_USHORT_GRAY);
    deep.getRaster().setPixels(0, 0, 2, 1, new int[] {0x6f80, 0xffff});
    byte[] colour = "P6\n# note\n2 1\n255\nooo\u00ff\u00ff\u00ff".getBytes(ISO_8859_1);
    for (byte[] file :
        List.of(encoded(deep, "tiff", false), colour, "P2 2 1 255 111 255\n".getBytes(UTF_8))) {
      assertThat(Decoding.DEFAULT.decode(file).data()).containsExactly(111, 111, 111, -1, -1, -1);
    }
    assertThatThrownBy(() -> Decoding.DEFAULT.decode(Arrays.copyOf(colour, colour.length - 2)))
        .hasMessageContaining("cut short");
    assertThat(Decoding.formatOf("P1 is the priority".getBytes(UTF_8))).isEmpty();
  }
}
