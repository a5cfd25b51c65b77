package dev.millrace.parquet.page;

import java.util.Arrays;

/// Decodes small whole numbers that are stored in runs, each of one repeated value or of packed
/// bits. Levels and dictionary indexes are stored so.
final class RleDecoder {
  /// The header of a run of eight packed numbers.
  private static final int ONE_PACKED_BYTE = 3;

  /// The whole bytes that follow the first in one read.
  private static final int BITS_IN_A_READ = 56;

  private final PageBytes in;
  private final int width;
  private int leftInRun;
  private boolean packed;
  private int repeated;
  private long bit;

  RleDecoder(PageBytes in, int width) {
    if (width > Integer.SIZE) {
      throw PageBytes.damaged("its numbers would have " + width + " bits");
    }
    this.in = in;
    this.width = width;
  }

  /// Returns a decoder of levels from 0 to `most`.
  static RleDecoder ofLevels(PageBytes in, int most) {
    return new RleDecoder(in, Integer.SIZE - Integer.numberOfLeadingZeros(most));
  }

  private void beginRun() {
    while (leftInRun == 0) {
      long header = in.readVarint() & 0xffffffffL;
      packed = (header & 1) == 1;
      if (packed) {
        // The last run may end before its padding.
        int stored = (int) Math.min((header >>> 1) * width, in.end - in.at);
        bit = 8L * in.take(stored);
        leftInRun =
            (int)
                Math.min(Integer.MAX_VALUE, width == 0 ? 8 * (header >>> 1) : 8L * stored / width);
      } else {
        repeated =
            (int)
                (PageBytes.bitsAt(in.bytes, 8L * in.take((width + 7) / 8))
                    & ((1L << ((width + 7) & ~7)) - 1));
        leftInRun = (int) (header >>> 1);
      }
    }
  }

  /// Moves past the next `count` numbers if they are one run of `value`, and returns whether they
  /// were.
  boolean skipIfAll(int value, int count) {
    beginRun();
    boolean all = !packed && repeated == value && leftInRun >= count;
    leftInRun -= all ? count : 0;
    return all;
  }

  void read(int[] into, int from, int count) {
    for (int at = from, end = from + count; at < end; ) {
      beginRun();
      int some = Math.min(leftInRun, end - at);
      if (packed) {
        unpack(into, at, at + some);
      } else {
        Arrays.fill(into, at, at + some, repeated);
      }
      leftInRun -= some;
      at += some;
    }
  }

  private void unpack(int[] into, int from, int to) {
    byte[] bytes = in.bytes;
    int bits = width;
    long mask = (1L << bits) - 1;
    long position = bit;
    int i = from;
    // One read gives four numbers of up to 14 bits, or two of up to 28.
    if (bits <= 14) {
      for (; i < to - 3; i += 4, position += 4L * bits) {
        long word = PageBytes.bitsAt(bytes, position);
        into[i] = (int) (word & mask);
        into[i + 1] = (int) (word >>> bits & mask);
        into[i + 2] = (int) (word >>> (2 * bits) & mask);
        into[i + 3] = (int) (word >>> (3 * bits) & mask);
      }
    } else if (bits <= 28) {
      for (; i < to - 1; i += 2, position += 2L * bits) {
        long word = PageBytes.bitsAt(bytes, position);
        into[i] = (int) (word & mask);
        into[i + 1] = (int) (word >>> bits & mask);
      }
    }
    for (; i < to; i++, position += bits) {
      into[i] = (int) (PageBytes.bitsAt(bytes, position) & mask);
    }
    bit = position;
  }

  /// Reads `count` numbers of one bit, and puts the places of the zeros among them into `zeros`.
  /// Returns how many there are.
  int findZeros(int count, int[] zeros) {
    int found = 0;
    for (int at = 0; at < count; ) {
      if (leftInRun == 0) {
        // Lists give a short run or two in every row, each a header and one byte.
        byte[] bytes = in.bytes;
        int next = in.at;
        for (int end = in.end - 1; next < end; next += 2) {
          int header = bytes[next];
          if (header == ONE_PACKED_BYTE && at + Byte.SIZE <= count) {
            for (int clear = ~bytes[next + 1] & 0xff; clear != 0; clear &= clear - 1) {
              zeros[found++] = at + Integer.numberOfTrailingZeros(clear);
            }
            at += Byte.SIZE;
          } else if ((header & 0x81) == 0 && bytes[next + 1] == 1 && at + (header >> 1) <= count) {
            at += header >> 1;
          } else {
            break;
          }
        }
        in.at = next;
        if (at == count) {
          break;
        }
      }
      beginRun();
      int some =
          Math.min(Math.min(leftInRun, count - at), packed ? Integer.SIZE : Integer.MAX_VALUE);
      if (packed) {
        for (long clear = ~PageBytes.bitsAt(in.bytes, bit) & ((1L << some) - 1);
            clear != 0;
            clear &= clear - 1) {
          zeros[found++] = at + Long.numberOfTrailingZeros(clear);
        }
        bit += some;
      } else if (repeated == 0) {
        for (int i = 0; i < some; i++) {
          zeros[found++] = at + i;
        }
      }
      leftInRun -= some;
      at += some;
    }
    return found;
  }

  /// Reads `count` numbers of one bit into a bitmap that is clear from the bit `from`. Returns how
  /// many are 1.
  int readBits(long[] into, int from, int count) {
    int ones = 0;
    for (int at = from, end = from + count; at < end; ) {
      if (leftInRun == 0) {
        // Nulls that come at random give many short runs of both kinds. This loop has no branch on
        // the kind, and leaves longer runs to the one below.
        byte[] bytes = in.bytes;
        int next = in.at;
        for (int last = in.end - Long.BYTES; next < last && at < end - Long.SIZE; ) {
          long word = PageBytes.bitsAt(bytes, (long) next * Byte.SIZE);
          int header = (int) word & 0xff;
          int isPacked = -(header & 1);
          int some = header >> 1 << (3 & isPacked);
          if (some > BITS_IN_A_READ || some == 0) {
            break;
          }
          long value = word >>> Byte.SIZE;
          long bits =
              ((value & isPacked) | (-(value & 0xff) >> Byte.SIZE & ~isPacked)) & -1L >>> -some;
          into[at >>> 6] |= bits << at;
          into[(at >>> 6) + 1] |= bits >>> 1 >>> ~at;
          ones += Long.bitCount(bits);
          at += some;
          next += 1 + ((header >> 1 & isPacked) | (1 & ~isPacked));
        }
        in.at = next;
      }
      beginRun();
      int some =
          Math.min(
              Math.min(leftInRun, end - at),
              Math.min(Long.SIZE - at % Long.SIZE, packed ? BITS_IN_A_READ : Long.SIZE));
      long bits =
          (packed ? PageBytes.bitsAt(in.bytes, bit) : repeated == 0 ? 0 : -1L) & -1L >>> -some;
      into[at >>> 6] |= bits << at;
      ones += Long.bitCount(bits);
      bit += packed ? some : 0;
      leftInRun -= some;
      at += some;
    }
    return ones;
  }
}
