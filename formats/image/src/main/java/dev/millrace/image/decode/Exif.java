package dev.millrace.image.decode;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/// Reads the orientation from EXIF data.
final class Exif {
  private static final int ORIENTATION = 0x112;

  private Exif() {}

  /// Returns the orientation in a TIFF structure, or 1, upright, if it has none or is damaged.
  static int orientation(byte[] bytes, int from, int length) {
    try {
      ByteBuffer tiff = ByteBuffer.wrap(bytes, from, length).slice();
      tiff.order(tiff.get(0) == 'I' ? LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
      int directory = tiff.getInt(4);
      for (int entry = 0; entry < tiff.getChar(directory); entry++) {
        if (tiff.getChar(directory + 2 + 12 * entry) == ORIENTATION) {
          return tiff.getChar(directory + 10 + 12 * entry);
        }
      }
      return 1;
    } catch (IndexOutOfBoundsException _) {
      return 1;
    }
  }
}
