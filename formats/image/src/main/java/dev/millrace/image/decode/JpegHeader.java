package dev.millrace.image.decode;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.error.DataException;
import java.nio.ByteBuffer;

/// What a JPEG's markers say. Reading them here gives every decoder the same limits and the same
/// verdict on a file that is cut short.
///
/// @param adobe whether it has Adobe's marker, which means that CMYK is inverted
/// @param luma whether its first three components are YCbCr
/// @param heightAt the place in the file of the height's two bytes
/// @param inOnePiece whether its data is one scan with no restart markers
record JpegHeader(
    int height,
    int width,
    int components,
    boolean adobe,
    boolean luma,
    int orientation,
    int heightAt,
    boolean inOnePiece) {
  private static final int START_OF_SCAN = 0xda;
  private static final byte END_OF_IMAGE = (byte) 0xd9;

  static JpegHeader of(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    int frame = -1;
    int transform = -1;
    int orientation = 1;
    boolean jfif = false;
    boolean restarts = false;
    int scanned = 0;
    int at = 2;
    try {
      for (int marker = 0; marker != START_OF_SCAN; ) {
        while (in.get(at) != (byte) 0xff || in.get(at + 1) == (byte) 0xff || in.get(at + 1) == 0) {
          at++;
        }
        marker = in.get(at + 1) & 0xff;
        int length = marker == 1 || (marker >= 0xd0 && marker <= 0xd9) ? 0 : in.getChar(at + 2);
        if (marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc) {
          frame = at + 4;
        } else if (marker == 0xee && has(bytes, at + 4, "Adobe") && length >= 14) {
          transform = in.get(at + 15) & 0xff;
        } else if (marker == 0xe1 && has(bytes, at + 4, "Exif\0")) {
          orientation = Exif.orientation(bytes, at + 10, length - 8);
        }
        jfif |= marker == 0xe0 && has(bytes, at + 4, "JFIF\0");
        restarts |= marker == 0xdd;
        scanned = marker == START_OF_SCAN ? in.get(at + 4) : 0;
        at += 2 + length;
      }
      if (frame < 0) {
        throw new DataException("the JPEG is damaged: it has no frame header");
      }
      int components = in.get(frame + 5) & 0xff;
      if (in.get(frame) != 8 || components == 0 || components == 2 || components > 4) {
        throw new DataException(
            "the JPEG has "
                + components
                + " components of "
                + in.get(frame)
                + " bits, and only 1, 3 or 4 of 8 bits are read");
      }
      requireEnd(bytes, at);
      boolean namedRgb = components == 3 && in.get(frame + 6) == 'R' && in.get(frame + 9) == 'G';
      boolean luma =
          components == 4
              ? transform > 0
              : components == 3 && (jfif || (transform < 0 ? !namedRgb : transform > 0));
      return new JpegHeader(
          in.getChar(frame + 1),
          in.getChar(frame + 3),
          components,
          transform >= 0,
          luma,
          orientation,
          frame + 1,
          !restarts && scanned == components && (in.get(frame - 3) & 0xff) <= 0xc1);
    } catch (IndexOutOfBoundsException _) {
      throw cutShort(bytes);
    }
  }

  private static boolean has(byte[] bytes, int at, String text) {
    return at + text.length() <= bytes.length
        && text.equals(new String(bytes, at, text.length(), ISO_8859_1));
  }

  private static void requireEnd(byte[] bytes, int scan) {
    for (int at = bytes.length - 2; at >= scan; at--) {
      if (bytes[at] == (byte) 0xff && bytes[at + 1] == END_OF_IMAGE) {
        return;
      }
    }
    throw cutShort(bytes);
  }

  private static DataException cutShort(byte[] bytes) {
    return new DataException(
        "the JPEG is cut short: its " + bytes.length + " bytes have no end marker");
  }
}
