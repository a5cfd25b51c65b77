package dev.millrace.image.decode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.error.DataException;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageWriteParam;
import javax.imageio.ImageWriter;
import javax.imageio.stream.MemoryCacheImageOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// CI runs this with TurboJPEG 2 and with TurboJPEG 3.
class RegionTest {
  @BeforeEach
  void needsTurboJpeg() {
    assumeTrue(Decoding.hasShortcuts());
  }

  @ParameterizedTest
  @CsvSource({"false,false", "false,true", "true,false", "true,true"})
  void aRegionHasThePixelsOfTheWhole(boolean grey, boolean progressive) throws IOException {
    for (int channels : new int[] {0, 1, 3, 4}) {
      compareRegions(noise(grey, progressive), new Decoding(channels, false, false, 1 << 20));
    }
  }

  @Test
  void soHasOneOfEachPublicFile() throws IOException {
    Path corpus = Path.of(System.getProperty("millrace.root"), "../shared/corpus");
    assumeTrue(Files.isDirectory(corpus), "the corpus is not here");
    int compared = 0;
    try (var files = Files.walk(corpus.resolve("public"))) {
      for (Path file : files.filter(path -> path.toString().endsWith(".jpg")).toList()) {
        byte[] bytes = Files.readAllBytes(file);
        if (isValidJpeg(bytes)) {
          compareRegions(bytes, Decoding.DEFAULT);
          compared++;
        }
      }
    }
    assertThat(compared).isGreaterThan(3);
  }

  @Test
  void turboJpeg3DecodesLittleElse() throws IOException {
    assumeTrue(System.getenv("MILLRACE_TEST_TURBOJPEG3") != null);
    Region.Decoded part =
        Decoding.DEFAULT.decodePart(
            noise(false, false), new Region(90, 100, 20, 30), 1, new Scratch(false));
    assertThat(part.pixels().height()).isEqualTo(20);
    assertThat(part.pixels().width()).isLessThan(60);
  }

  private static boolean isValidJpeg(byte[] bytes) {
    try {
      return Decoding.DEFAULT.decode(bytes).height() > 0
          && Decoding.DEFAULT.sizeForShortcuts(bytes).isPresent();
    } catch (DataException _) {
      return false;
    }
  }

  private static void compareRegions(byte[] jpeg, Decoding decoding) {
    Pixels whole = decoding.decode(jpeg);
    var random = new Random(1);
    for (int i = 0; i < 60; i++) {
      int top = random.nextInt(whole.height());
      int left = random.nextInt(whole.width());
      var region =
          new Region(
              top,
              left,
              1 + random.nextInt(whole.height() - top),
              1 + random.nextInt(whole.width() - left));
      Region.Decoded part = decoding.decodePart(jpeg, region, 1, new Scratch(false));
      for (int y = top; y < region.bottom(); y++) {
        assertThat(row(part.pixels(), y - part.top(), left - part.left(), region.width()))
            .as("row %d of %s", y, region)
            .isEqualTo(row(whole, y, left, region.width()));
      }
    }
  }

  private static byte[] row(Pixels pixels, int y, int x, int width) {
    int from = (y * pixels.width() + x) * pixels.channels();
    return Arrays.copyOfRange(pixels.data(), from, from + width * pixels.channels());
  }

  private static byte[] noise(boolean grey, boolean progressive) throws IOException {
    var image =
        new BufferedImage(
            203, 150, grey ? BufferedImage.TYPE_BYTE_GRAY : BufferedImage.TYPE_INT_RGB);
    image.setRGB(0, 0, 203, 150, new Random(2).ints(203 * 150).toArray(), 0, 203);
    ImageWriter writer = ImageIO.getImageWritersByFormatName("jpeg").next();
    ImageWriteParam settings = writer.getDefaultWriteParam();
    settings.setProgressiveMode(
        progressive ? ImageWriteParam.MODE_DEFAULT : ImageWriteParam.MODE_DISABLED);
    var bytes = new ByteArrayOutputStream();
    try (var out = new MemoryCacheImageOutputStream(bytes)) {
      writer.setOutput(out);
      writer.write(null, new IIOImage(image, null, null), settings);
    }
    return bytes.toByteArray();
  }
}
