package dev.millrace.image.decode;

import java.util.regex.Pattern;

/// One way to decode JPEG. All give the same pixels with the accurate DCT. It is thread-safe.
interface JpegDecoder {
  /// The warnings of libjpeg and its kin after which every pixel is still right.
  Pattern HARMLESS =
      Pattern.compile(
          "(?i)extraneous bytes|JFIF|Invalid SOS parameters|Adobe color transform|ICC|color profile|thumbnail|exif");

  /// Is called after a harmless warning, which is the only one that libjpeg gives and so may hide a
  /// loss.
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
