package dev.millrace.image.decode;

import java.util.regex.Pattern;

/// One way to decode JPEG. All give the same pixels with the accurate DCT. It is thread-safe.
interface JpegDecoder {
  /// The warnings of libjpeg and similar decoders that leave every pixel correct.
  Pattern HARMLESS =
      Pattern.compile(
          "(?i)extraneous bytes|JFIF|Invalid SOS parameters|Adobe color transform|ICC|color profile|thumbnail|exif");

  /// Checks the file after a harmless warning. libjpeg reports only its first warning, so that one
  /// may hide a later loss of data.
  static void checkBehind(String warning, byte[] bytes) {
    // Nothing follows the end marker.
    if (!warning.contains("before marker 0xd9")) {
      JpegScans.requireWhole(bytes, Integer.MAX_VALUE);
    }
  }

  String name();

  /// Returns RGB pixels or, if `grey`, the luminance alone. They may lie in `scratch`.
  Pixels decode(byte[] bytes, JpegHeader header, boolean grey, boolean fastDct, Scratch scratch);
}
