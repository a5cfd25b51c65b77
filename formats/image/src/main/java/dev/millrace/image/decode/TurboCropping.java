package dev.millrace.image.decode;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/// The calls of TurboJPEG 3 that decode one region of a JPEG. Rows above the region are only
/// Huffman-decoded, as are the columns beside it, and rows below it are not read.
final class TurboCropping {
  private static final int SUBSAMPLING = 4;
  private static final int FAST_DCT = 10;
  private static final int SCAN_LIMIT = 13;
  private static final int MOST_SCANS = 500;

  /// The width of a block of pixels, for each of TurboJPEG's numbers for a chroma subsampling.
  private static final int[] BLOCK_WIDTHS = {8, 16, 16, 8, 8, 32, 8};

  /// Colours are smoothed with their neighbours. So a few more columns are decoded on each side,
  /// and the region's own pixels are those of a whole decode.
  private static final int MARGIN = 4;

  /// A progressive file that lacks its last scans is smoothed over two blocks on each side.
  private static final int MARGIN_BLOCKS = 3;

  private static final MethodHandle SET =
      TurboJpeg.bind("tj3Set", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT));
  private static final MethodHandle GET =
      TurboJpeg.bind("tj3Get", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
  private static final MethodHandle READ_HEADER =
      TurboJpeg.bind(
          "tj3DecompressHeader", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG));
  private static final MethodHandle SET_SCALE =
      TurboJpeg.bind(
          "tj3SetScalingFactor",
          FunctionDescriptor.of(JAVA_INT, ADDRESS, MemoryLayout.structLayout(JAVA_INT, JAVA_INT)));
  private static final MethodHandle SET_REGION =
      TurboJpeg.bind(
          "tj3SetCroppingRegion",
          FunctionDescriptor.of(
              JAVA_INT,
              ADDRESS,
              MemoryLayout.structLayout(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT)));
  private static final MethodHandle DECOMPRESS =
      TurboJpeg.bind(
          "tj3Decompress8",
          FunctionDescriptor.of(
              JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_INT));

  private TurboCropping() {}

  /// Decodes a region that covers `wanted` into `out`, and returns it. Returns null if the library
  /// refuses or warns.
  static @Nullable Region decode(
      MemorySegment decompressor,
      MemorySegment jpeg,
      JpegHeader header,
      Region wanted,
      int format,
      boolean fastDct,
      MemorySegment out)
      throws Throwable {
    if ((int) READ_HEADER.invokeExact(decompressor, jpeg, jpeg.byteSize()) != 0) {
      return null;
    }
    int subsampling = (int) GET.invokeExact(decompressor, SUBSAMPLING);
    if (subsampling < 0 || subsampling >= BLOCK_WIDTHS.length) {
      return null;
    }
    int block = BLOCK_WIDTHS[subsampling];
    int margin = header.inOnePiece() ? MARGIN : MARGIN_BLOCKS * block;
    int left = Math.max(0, wanted.left() - margin) / block * block;
    int right = Math.min(header.width(), wanted.left() + wanted.width() + margin);
    var region = new Region(wanted.top(), left, wanted.height(), right - left);
    MemorySegment wholeSize = MemorySegment.ofArray(new int[] {1, 1});
    MemorySegment corners =
        MemorySegment.ofArray(new int[] {left, region.top(), region.width(), region.height()});
    boolean decoded =
        (int) SET.invokeExact(decompressor, FAST_DCT, fastDct ? 1 : 0) == 0
            && (int) SET.invokeExact(decompressor, SCAN_LIMIT, MOST_SCANS) == 0
            && (int) SET_SCALE.invokeExact(decompressor, wholeSize) == 0
            && (int) SET_REGION.invokeExact(decompressor, corners) == 0
            && (int) DECOMPRESS.invokeExact(decompressor, jpeg, jpeg.byteSize(), out, 0, format)
                == 0;
    return decoded ? region : null;
  }
}
