package dev.millrace.image.decode;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.codec.bytes.Content;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Shape;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;

/// Decodes an image of any format, which is found by its content.
///
/// @param channels 1, 3 or 4, or 0 for the image's own colours, or [#AS_STORED]
public record Decoding(int channels, boolean fastDct, boolean exifRotation, long maxPixels) {
  /// The default limit is 268 megapixels, or a tenth of the heap's bytes if that is less.
  public static final Decoding DEFAULT =
      new Decoding(3, false, false, Math.min(1 << 28, Runtime.getRuntime().maxMemory() / 10));

  /// Stands for the samples as the file holds them, which [#decodeAsStored] gives.
  public static final int AS_STORED = -1;

  /// The formats that are read.
  public enum Format {
    JPEG,
    PNG,
    GIF,
    BMP,
    WEBP,
    TIFF,
    PNM
  }

  /// `P1` to `P6` and then the size or a comment, or `P7` and a field, so that text which starts
  /// with `P1` is no image.
  private static final Pattern PNM_START =
      Pattern.compile("P[1-6](\\s*[\\r\\n]\\s*#|\\s+\\d+\\s+\\d+(\\s|$))|P7\\n(#|WIDTH|HEIGHT)");

  /// Returns the format that `bytes` start as.
  public static Optional<Format> formatOf(byte[] bytes) {
    // A survey asks this of every text.
    if (bytes.length == 0 || "\u00ff\u0089GBRIMP".indexOf(bytes[0] & 0xff) < 0) {
      return Optional.empty();
    }
    String start = new String(bytes, 0, Math.min(16, bytes.length), ISO_8859_1);
    return Optional.ofNullable(
        start.startsWith("\u00ff\u00d8\u00ff")
            ? Format.JPEG
            : start.startsWith("\u0089PNG")
                ? Format.PNG
                : start.startsWith("GIF87a") || start.startsWith("GIF89a")
                    ? Format.GIF
                    : start.startsWith("BM") && start.startsWith("\0", 15)
                        ? Format.BMP
                        : start.startsWith("RIFF") && start.startsWith("WEBP", 8)
                            ? Format.WEBP
                            : start.startsWith("II*\0")
                                    || start.startsWith("MM\0*")
                                    || start.startsWith("II+\0")
                                    || start.startsWith("MM\0+")
                                ? Format.TIFF
                                : start.startsWith("P") && PNM_START.matcher(start).lookingAt()
                                    ? Format.PNM
                                    : null);
  }

  public Pixels decode(byte[] bytes) {
    return decode(bytes, new Scratch(false));
  }

  /// Decodes into `scratch`, if the decoder can.
  public Pixels decode(byte[] bytes, Scratch scratch) {
    Format format = formatOf(bytes).orElseThrow(() -> notAnImage(bytes));
    return switch (format) {
      case JPEG -> jpeg(bytes, JpegDecoders.best(), scratch);
      case PNG -> {
        var png = new Png(bytes, this);
        Pixels pixels = png.decode().withChannels(channels);
        yield exifRotation ? pixels.upright(png.orientation()) : pixels;
      }
      default -> ImageIoFormats.decode(bytes, format, this).withChannels(channels);
    };
  }

  /// Returns the samples with no conversion. A JPEG gives its own colours.
  public StoredImage decodeAsStored(byte[] bytes) {
    Format format = formatOf(bytes).orElseThrow(() -> notAnImage(bytes));
    return switch (format) {
      case JPEG -> StoredImage.of(new Decoding(0, fastDct, exifRotation, maxPixels).decode(bytes));
      case PNG -> {
        var png = new Png(bytes, this);
        yield png.decodeAsStored(exifRotation ? png.orientation() : 1);
      }
      default -> ImageIoFormats.decodeAsStored(bytes, format, this);
    };
  }

  /// Returns a JPEG's height and width. It is empty for any other format, and for a JPEG that EXIF
  /// rotation will turn.
  public Optional<Shape> sizeForShortcuts(byte[] bytes) {
    if (formatOf(bytes).orElse(null) != Format.JPEG) {
      return Optional.empty();
    }
    JpegHeader header = JpegHeader.of(bytes);
    checkSize(header.height(), header.width());
    return exifRotation && header.orientation() != 1
        ? Optional.empty()
        : Optional.of(Shape.of(header.height(), header.width()));
  }

  /// Like [#sizeForShortcuts], for a JPEG in YCbCr that is to give RGB, which every decoder reads
  /// alike.
  public Optional<Shape> sizeOfColourJpeg(byte[] bytes) {
    return sizeForShortcuts(bytes)
        .filter(_ -> {
          JpegHeader header = JpegHeader.of(bytes);
          return channels == 3 && header.components() == 3 && header.luma();
        });
  }

  public static boolean hasShortcuts() {
    return JpegDecoders.best() instanceof TurboJpeg;
  }

  /// Decodes at least the part `wanted` of a JPEG, at one over `divisor` of its size. The JPEG must
  /// have a [#sizeForShortcuts].
  public Region.Decoded decodePart(byte[] bytes, Region wanted, int divisor, Scratch scratch) {
    var turbo = (TurboJpeg) JpegDecoders.best();
    JpegHeader header = JpegHeader.of(bytes);
    boolean grey = isGrey(header) && header.components() < 4;
    Region.Decoded part =
        divisor == 1 ? turbo.crop(bytes, header, grey, fastDct, wanted, scratch) : null;
    if (part == null) {
      Pixels rows = turbo.decode(bytes, header, grey, fastDct, wanted.bottom(), divisor, scratch);
      part = new Region.Decoded(rows, 0, 0);
    }
    return new Region.Decoded(
        part.pixels().withChannels(isGrey(header) ? 1 : channels), part.top(), part.left());
  }

  private boolean isGrey(JpegHeader header) {
    return channels == 1 || (channels == 0 && header.components() == 1);
  }

  Pixels jpeg(byte[] bytes, JpegDecoder decoder, Scratch scratch) {
    JpegHeader header = JpegHeader.of(bytes);
    checkSize(header.height(), header.width());
    boolean grey = isGrey(header);
    Pixels pixels =
        decoder
            .decode(bytes, header, grey && header.components() < 4, fastDct, scratch)
            .withChannels(grey ? 1 : channels);
    return exifRotation ? pixels.upright(header.orientation()) : pixels;
  }

  /// Called before anything is allocated for the size that a header claims.
  void checkSize(long height, long width) {
    if (height < 1 || width < 1) {
      throw new DataException("the image is damaged: its size is " + width + " x " + height);
    }
    if (height * width > Math.min(maxPixels, (Integer.MAX_VALUE - 8) / 4)) {
      throw new DataException(
          "the image has "
              + width
              + " x "
              + height
              + " pixels, over the limit of "
              + maxPixels
              + "; if it is valid, raise maxPixels (--max-pixels), and -Xmx with it");
    }
  }

  private static DataException notAnImage(byte[] bytes) {
    String start = new String(bytes, 0, Math.min(16, bytes.length), ISO_8859_1);
    String found =
        bytes.length == 0
            ? "no bytes at all"
            : start.strip().startsWith("<")
                ? "HTML or XML"
                : start.startsWith("ftyp", 4)
                    ? "HEIF, AVIF or a video"
                    : "bytes that start with "
                        + HexFormat.ofDelimiter(" ").formatHex(bytes, 0, Math.min(8, bytes.length));
    return new DataException(
        Content.refusalOf(bytes)
            .orElse("expected a JPEG, PNG, GIF, BMP, WebP, TIFF or PNM image, but found " + found));
  }

  /// Returns the name of the JPEG decoder that is in use.
  public static String jpegDecoder() {
    return JpegDecoders.best().name();
  }
}
