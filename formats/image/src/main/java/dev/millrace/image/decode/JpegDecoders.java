package dev.millrace.image.decode;

import java.util.Optional;

/// Picks the fastest JPEG decoder that this machine has.
final class JpegDecoders {
  private static final System.Logger LOG = System.getLogger("dev.millrace");

  private static final class Best {
    static final JpegDecoder DECODER = choose(System.getProperty("millrace.jpeg", ""));
  }

  private JpegDecoders() {}

  static JpegDecoder best() {
    return Best.DECODER;
  }

  private static JpegDecoder choose(String asked) {
    if (!asked.isEmpty()) {
      return named(asked)
          .orElseThrow(() ->
              new IllegalStateException(
                  "millrace.jpeg is '"
                      + asked
                      + "', which is not available; the decoders are turbojpeg, tensorflow and imageio"));
    }
    return named("turbojpeg")
        .or(() -> named("tensorflow"))
        .orElseGet(() -> {
          LOG.log(
              System.Logger.Level.WARNING,
              "JPEG is decoded with ImageIO, which is about three times slower than libjpeg-turbo; install that (libturbojpeg0 on Debian, jpeg-turbo on Homebrew)");
          return new ImageIoJpeg();
        });
  }

  static Optional<JpegDecoder> named(String name) {
    try {
      return switch (name) {
        case "turbojpeg" -> Optional.of(new TurboJpeg());
        case "tensorflow" -> Optional.of(new TensorFlowJpeg());
        case "imageio" -> Optional.of(new ImageIoJpeg());
        default -> Optional.empty();
      };
    } catch (LinkageError | RuntimeException e) {
      LOG.log(System.Logger.Level.TRACE, "the JPEG decoder " + name + " is not available", e);
      return Optional.empty();
    }
  }
}
