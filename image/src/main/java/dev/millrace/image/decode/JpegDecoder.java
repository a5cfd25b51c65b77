package dev.millrace.image.decode;

import java.util.regex.Pattern;

/// One way to decode JPEG. All give the same pixels with the accurate DCT. It is thread-safe.
interface JpegDecoder {
  /// The warnings of libjpeg and its kin after which every pixel is still right.
  Pattern HARMLESS =
      Pattern.compile(
          "(?i)extraneous bytes|JFIF|Invalid SOS parameters|Adobe color transform|ICC|color profile|thumbnail|exif");

  String name();

  /// Returns RGB pixels or, if `grey`, the luminance alone. They may lie in `scratch`.
  Pixels decode(byte[] bytes, JpegHeader header, boolean grey, boolean fastDct, Scratch scratch);
}
