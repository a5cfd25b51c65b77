package dev.millrace.image.decode;

import dev.millrace.error.DataException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/// Decodes every valid PNG to 8 bits, as TensorFlow does: 16-bit samples lose their low byte, and
/// gamma and colour profiles are ignored.
///
/// ImageIO's reader checks no checksum, and takes twice as long on small images: see
/// `docs/performance.md`.
final class Png {
  private static final int SIGNATURE = 8;

  /// Adam7's passes: first column, first row, column step and row step.
  private static final int[][] INTERLACED = {
    {0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}
  };

  private static final int[][] WHOLE = {{0, 0, 1, 1}};

  private static final int IHDR = 0x49484452;
  private static final int PLTE = 0x504c5445;
  private static final int IDAT = 0x49444154;
  private static final int IEND = 0x49454e44;
  private static final int TRNS = 0x74524e53;
  private static final int EXIF = 0x65584966;

  private final byte[] bytes;
  private final Deque<ByteBuffer> compressed = new ArrayDeque<>();
  private int width;
  private int height;
  private int depth;
  private int samples;
  private boolean indexed;
  private boolean interlaced;
  private ByteBuffer palette = ByteBuffer.allocate(0);
  private ByteBuffer transparency = ByteBuffer.allocate(0);
  private int orientation = 1;

  /// Whether the samples are kept as they are, with two bytes for each of 16 bits.
  private boolean asStored;

  private @Nullable SampleRange range;

  Png(byte[] bytes, Decoding decoding) {
    this.bytes = bytes;
    ByteBuffer in = ByteBuffer.wrap(bytes);
    var crc = new CRC32();
    for (int at = SIGNATURE, type = 0; type != IEND; ) {
      int length = bytes.length - at < 12 ? -1 : in.getInt(at);
      if (length < 0 || length > bytes.length - at - 12) {
        throw new DataException(
            "the PNG is cut short: its " + bytes.length + " bytes have no end chunk");
      }
      type = in.getInt(at + 4);
      ByteBuffer data = in.slice(at + 8, length);
      if (type == IHDR || type == PLTE || type == IDAT || type == TRNS) {
        crc.reset();
        crc.update(bytes, at + 4, length + 4);
        if ((int) crc.getValue() != in.getInt(at + 8 + length)) {
          throw damaged("the checksum of the chunk at byte " + at + " is wrong");
        }
      }
      switch (type) {
        case IHDR -> header(data);
        case PLTE -> palette = data;
        case TRNS -> transparency = data;
        case IDAT -> compressed.add(data);
        case EXIF -> orientation = Exif.orientation(bytes, at + 8, length);
        default -> {}
      }
      at += length + 12;
    }
    decoding.checkSize(height, width);
  }

  int orientation() {
    return orientation;
  }

  private void header(ByteBuffer data) {
    if (data.limit() != 13) {
      throw damaged("its header is of the wrong length");
    }
    width = data.getInt(0);
    height = data.getInt(4);
    depth = data.get(8);
    int colour = data.get(9);
    indexed = colour == 3;
    samples =
        switch (colour) {
          case 0, 3 -> 1;
          case 4 -> 2;
          case 2 -> 3;
          case 6 -> 4;
          default -> 0;
        };
    interlaced = data.get(12) == 1;
    if (samples == 0
        || Integer.bitCount(depth) != 1
        || depth > (indexed ? 8 : 16)
        || (depth < 8 && samples > 1)
        || data.getShort(10) != 0
        || (data.get(12) & ~1) != 0) {
      throw damaged("its header is not valid");
    }
  }

  Pixels decode() {
    boolean keyed = !indexed && samples % 2 == 1 && transparency.limit() == 2 * samples;
    int channels = indexed ? (transparency.limit() > 0 ? 4 : 3) : keyed ? samples + 1 : samples;
    range = depth == 16 ? new SampleRange(samples < 3 ? 1 : 3, Character.MAX_VALUE) : null;
    Pixels out = read(channels);
    if (range != null) {
      range.refuseBlank();
    }
    return out;
  }

  /// Returns the samples as they are stored, turned by an EXIF orientation.
  StoredImage decodeAsStored(int turn) {
    asStored = true;
    Pixels pixels = read(depth == 16 ? 2 * samples : samples).upright(turn);
    return depth == 16 ? StoredImage.ofPairs(pixels) : StoredImage.of(pixels);
  }

  private Pixels read(int channels) {
    Pixels out = Pixels.allocate(height, width, channels);
    try (var inflater = new Inflater()) {
      for (int[] pass : interlaced ? INTERLACED : WHOLE) {
        readPass(inflater, pass, out);
      }
    } catch (DataFormatException e) {
      throw damaged(String.valueOf(e.getMessage()));
    }
    return out;
  }

  private void readPass(Inflater inflater, int[] pass, Pixels out) throws DataFormatException {
    int columns = Math.ceilDiv(width - pass[0], pass[2]);
    int rows = Math.ceilDiv(height - pass[1], pass[3]);
    if (columns <= 0 || rows <= 0) {
      return;
    }
    int line = Math.toIntExact(1 + Math.ceilDiv((long) columns * samples * depth, 8));
    // Several rows are inflated at a time. The buffer starts with the previous row, which filters
    // refer to, and which is zeros at first.
    int batch = Math.clamp((1 << 16) / line, 1, rows);
    var lines = new byte[Math.multiplyExact(batch + 1, line)];
    for (int first = 0; first < rows; first += batch) {
      int count = Math.min(batch, rows - first);
      inflate(inflater, lines, line, count * line);
      for (int r = 0; r < count; r++) {
        int at = (r + 1) * line;
        unfilter(lines, at, line);
        int to = ((pass[1] + (first + r) * pass[3]) * width + pass[0]) * out.channels();
        if (depth == 8 && !indexed && pass[2] == 1 && out.channels() == samples) {
          System.arraycopy(lines, at + 1, out.data(), to, line - 1);
        } else {
          expand(lines, at + 1, columns, out, to, pass[2]);
        }
      }
      System.arraycopy(lines, count * line, lines, 0, line);
    }
  }

  private void inflate(Inflater inflater, byte[] into, int from, int count)
      throws DataFormatException {
    for (int done = 0; done < count; ) {
      int got = inflater.inflate(into, from + done, count - done);
      done += got;
      if (got == 0) {
        if (!inflater.needsInput() || inflater.finished() || compressed.isEmpty()) {
          throw damaged("its pixels end too early");
        }
        ByteBuffer chunk = compressed.removeFirst();
        inflater.setInput(bytes, chunk.arrayOffset(), chunk.limit());
      }
    }
  }

  /// Undoes the filter of the line at `at`, whose first byte names it.
  private void unfilter(byte[] lines, int at, int line) {
    int step = Math.max(1, samples * depth / 8);
    int first = at + 1;
    int second = Math.min(first + step, at + line);
    int filter = lines[at];
    if (filter < 0 || filter > 4) {
      throw damaged("a row has the unknown filter " + filter);
    }
    for (int i = first; filter >= 2 && i < (filter == 2 ? at + line : second); i++) {
      lines[i] = (byte) (lines[i] + ((lines[i - line] & 0xff) >> (filter == 3 ? 1 : 0)));
    }
    for (int i = second; filter == 1 && i < at + line; i++) {
      lines[i] = (byte) (lines[i] + lines[i - step]);
    }
    for (int i = second; filter == 3 && i < at + line; i++) {
      lines[i] = (byte) (lines[i] + (((lines[i - step] & 0xff) + (lines[i - line] & 0xff)) >> 1));
    }
    for (int i = second; filter == 4 && i < at + line; i++) {
      lines[i] =
          (byte)
              (lines[i]
                  + paeth(
                      lines[i - step] & 0xff,
                      lines[i - line] & 0xff,
                      lines[i - line - step] & 0xff));
    }
  }

  private static int paeth(int left, int above, int corner) {
    int fromLeft = Math.abs(above - corner);
    int fromAbove = Math.abs(left - corner);
    int fromCorner = Math.abs(left + above - 2 * corner);
    return fromLeft <= fromAbove && fromLeft <= fromCorner
        ? left
        : fromAbove <= fromCorner ? above : corner;
  }

  private void expand(byte[] lines, int from, int columns, Pixels out, int start, int step) {
    byte[] data = out.data();
    int channels = out.channels();
    int most = (1 << depth) - 1;
    for (int x = 0, to = start; x < columns; x++, to += step * channels) {
      if (asStored && depth >= 8) {
        System.arraycopy(lines, from + x * channels, data, to, channels);
        continue;
      }
      if (asStored) {
        data[to] = (byte) sample(lines, from, x);
        continue;
      }
      if (indexed) {
        int index = sample(lines, from, x);
        if (3 * index + 3 > palette.limit()) {
          throw damaged("a pixel is outside the palette");
        }
        palette.get(3 * index, data, to, 3);
        if (channels == 4) {
          data[to + 3] = index < transparency.limit() ? transparency.get(index) : (byte) 255;
        }
        continue;
      }
      boolean clear = channels > samples;
      for (int c = 0; c < samples; c++) {
        int value = sample(lines, from, x * samples + c);
        data[to + c] = (byte) (depth == 16 ? value >> 8 : value * 255 / most);
        if (range != null) {
          range.add(c, value);
        }
        clear = clear && value == transparency.getChar(2 * c);
      }
      if (channels > samples) {
        data[to + samples] = (byte) (clear ? 0 : 255);
      }
    }
  }

  private int sample(byte[] lines, int from, int index) {
    if (depth == 16) {
      return (lines[from + 2 * index] & 0xff) << 8 | (lines[from + 2 * index + 1] & 0xff);
    }
    long bit = (long) index * depth;
    return (lines[from + (int) (bit >> 3)] & 0xff) >> (8 - depth - (int) (bit & 7))
        & ((1 << depth) - 1);
  }

  private static DataException damaged(String detail) {
    return new DataException("the PNG is damaged: " + detail);
  }
}
