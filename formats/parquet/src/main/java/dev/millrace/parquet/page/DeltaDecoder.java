package dev.millrace.parquet.page;

/// Decodes whole numbers that are stored as packed differences, in blocks of equal miniblocks.
final class DeltaDecoder {
  private final PageBytes in;
  private final int miniblocks;
  private final int miniblockSize;
  private long left;
  private boolean first = true;
  private long last;
  private long leastDelta;
  private int widthsAt;
  private int miniblock;
  private int leftInMiniblock;
  private int width;
  private long bit;

  DeltaDecoder(PageBytes in) {
    this.in = in;
    long blockSize = in.readVarint();
    long count = in.readVarint();
    left = in.readVarint();
    last = in.readZigzag();
    if (count < 1
        || blockSize < count
        || blockSize > Integer.MAX_VALUE
        || blockSize % (8 * count) != 0
        || left < 0) {
      throw PageBytes.damaged("its blocks of differences have no valid size");
    }
    miniblocks = (int) count;
    miniblockSize = (int) (blockSize / count);
    miniblock = miniblocks;
  }

  /// Returns a decoder of the numbers at `in`, and moves `in` past them all.
  static DeltaDecoder passing(PageBytes in) {
    var numbers = new DeltaDecoder(new PageBytes(in.bytes, in.at, in.end));
    var walker = new DeltaDecoder(in);
    for (walker.left--; walker.left > 0; walker.left -= walker.miniblockSize) {
      walker.beginMiniblock();
    }
    return numbers;
  }

  private void beginMiniblock() {
    if (miniblock == miniblocks) {
      leastDelta = in.readZigzag();
      widthsAt = in.take(miniblocks);
      miniblock = 0;
    }
    width = in.bytes[widthsAt + miniblock++] & 0xff;
    long needed = Math.ceilDiv(Math.min(left, miniblockSize) * width, 8);
    if (width > Long.SIZE) {
      throw PageBytes.damaged("its differences would have " + width + " bits");
    }
    // Some writers leave out the padding of the last miniblock.
    bit =
        8L * in.take(Math.max(needed, Math.min((long) miniblockSize / 8 * width, in.end - in.at)));
    leftInMiniblock = miniblockSize;
  }

  long next() {
    if (left <= 0) {
      throw PageBytes.damaged("it has too few values");
    }
    if (first) {
      first = false;
    } else {
      if (leftInMiniblock == 0) {
        beginMiniblock();
      }
      long delta = PageBytes.bitsAt(in.bytes, bit);
      if (width > Integer.SIZE) {
        delta =
            (delta & 0xffffffffL) | PageBytes.bitsAt(in.bytes, bit + Integer.SIZE) << Integer.SIZE;
      }
      last += leastDelta + (width == Long.SIZE ? delta : delta & ((1L << width) - 1));
      bit += width;
      leftInMiniblock--;
    }
    left--;
    return last;
  }
}
