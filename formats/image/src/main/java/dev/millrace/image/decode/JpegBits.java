package dev.millrace.image.decode;

import dev.millrace.error.DataException;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.imageio.plugins.jpeg.JPEGHuffmanTable;

/// Reads the markers, bits and Huffman codes of a JPEG.
final class JpegBits {
  /// @param counts how many codes there are of each length from 1 bit
  /// @param symbols what the codes stand for, the shortest first
  @SuppressWarnings("ArrayRecordComponent") // Tables are never compared.
  record Table(short[] counts, short[] symbols) {}

  private final ByteBuffer in;
  private int current;
  private int left;

  JpegBits(ByteBuffer in) {
    this.in = in;
  }

  static DataException damaged(String problem) {
    return new DataException("the JPEG is damaged: " + problem);
  }

  /// Returns the four DC tables and then the four AC tables, as they are in a file that defines
  /// none, such as a frame of Motion JPEG.
  static Table[] standardTables() {
    return Stream.of(
            JPEGHuffmanTable.StdDCLuminance,
            JPEGHuffmanTable.StdDCChrominance,
            null,
            null,
            JPEGHuffmanTable.StdACLuminance,
            JPEGHuffmanTable.StdACChrominance,
            null,
            null)
        .map(table ->
            table == null
                ? new Table(new short[0], new short[0])
                : new Table(table.getLengths(), table.getValues()))
        .toArray(Table[]::new);
  }

  static void readTables(ByteBuffer segment, Table[] tables) {
    while (segment.remaining() > 16) {
      int kind = segment.get();
      short[] counts = unsigned(segment, 16);
      tables[(kind >> 4 & 1) * 4 + (kind & 3)] =
          new Table(counts, unsigned(segment, IntStream.range(0, 16).map(i -> counts[i]).sum()));
    }
  }

  private static short[] unsigned(ByteBuffer segment, int count) {
    var values = new short[count];
    for (int i = 0; i < count; i++) {
      values[i] = (short) (segment.get() & 0xff);
    }
    return values;
  }

  /// Drops the bits that are left of a byte and any stray bytes, and returns the next marker.
  int nextMarker() {
    left = 0;
    int before = 0;
    int value = in.get() & 0xff;
    while (before != 0xff || value == 0xff || value == 0) {
      before = value;
      value = in.get() & 0xff;
    }
    return value;
  }

  int read(int count) {
    int value = 0;
    for (int i = 0; i < count; i++) {
      if (left == 0) {
        current = nextByte();
        left = 8;
      }
      value = value << 1 | (current >> --left & 1);
    }
    return value;
  }

  /// In coded data, 0xff is followed by a zero. Anything else is a marker, which ends the data.
  private int nextByte() {
    int value = in.get() & 0xff;
    int after = value;
    while (after == 0xff) {
      after = in.get() & 0xff;
    }
    if (value == 0xff && after != 0) {
      throw damaged("its data ends before the image does");
    }
    return value;
  }

  int symbol(Table table) {
    int code = 0;
    int passed = 0;
    for (short count : table.counts) {
      code = code << 1 | read(1);
      if (code < count) {
        return table.symbols[passed + code];
      }
      code -= count;
      passed += count;
    }
    throw damaged("its data holds a code that is not in its table");
  }
}
