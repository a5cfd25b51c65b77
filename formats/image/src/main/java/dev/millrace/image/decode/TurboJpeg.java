package dev.millrace.image.decode;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.engine.threads.Futures;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.ByteOrder;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import org.jspecify.annotations.Nullable;

/// libjpeg-turbo, through the 2.x calls of its TurboJPEG interface, which 3.x keeps. Only
/// [TurboCropping] needs 3.x.
@SuppressWarnings("restricted")
final class TurboJpeg implements JpegDecoder {
  private static final List<String> LIBRARIES =
      List.of(
          "libturbojpeg.so.0",
          "libturbojpeg.so",
          "libturbojpeg.0.dylib",
          "/opt/homebrew/opt/jpeg-turbo/lib/libturbojpeg.dylib",
          "/opt/libjpeg-turbo/lib64/libturbojpeg.so.0",
          "turbojpeg.dll");
  private static final int RGB = 0;
  private static final int GRAY = 6;
  private static final int CMYK = 11;
  private static final int FAST_DCT = 2048;

  /// Refuses progressive files of over 500 scans, which take minutes. Version 2.0 ignores it.
  private static final int LIMIT_SCANS = 32768;

  private static final int WARNING = 0;
  private static final int MARGIN_ROWS = 16;

  /// A decoder whose buffers have grown past this is freed after use, not kept.
  private static final long KEPT_BYTES = 64 << 20;

  private static final SymbolLookup LIBRARY = load();
  private static final boolean CROPS = LIBRARY.find("tj3SetCroppingRegion").isPresent();
  private static final MethodHandle INIT = bind("tjInitDecompress", FunctionDescriptor.of(ADDRESS));
  private static final MethodHandle DESTROY =
      bind("tjDestroy", FunctionDescriptor.of(JAVA_INT, ADDRESS));
  private static final MethodHandle ALLOCATE =
      bind("tjAlloc", FunctionDescriptor.of(ADDRESS, JAVA_INT));
  private static final MethodHandle FREE = bind("tjFree", FunctionDescriptor.ofVoid(ADDRESS));
  private static final MethodHandle ERROR_TEXT =
      bind("tjGetErrorStr2", FunctionDescriptor.of(ADDRESS, ADDRESS));
  private static final MethodHandle ERROR_CODE =
      bind("tjGetErrorCode", FunctionDescriptor.of(JAVA_INT, ADDRESS));
  private static final MethodHandle DECOMPRESS =
      bind(
          "tjDecompress2",
          FunctionDescriptor.of(
              JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_INT, JAVA_INT,
              JAVA_INT, JAVA_INT));

  /// Idle decoders, the last used first, since its buffers are still in the processor's cache.
  private final BlockingDeque<Handle> idle =
      new LinkedBlockingDeque<>(2 * Runtime.getRuntime().availableProcessors());

  private static SymbolLookup load() {
    for (String name : LIBRARIES) {
      try {
        return SymbolLookup.libraryLookup(name, Arena.global());
      } catch (IllegalArgumentException _) {
        // Try the next name.
      }
    }
    throw new UnsatisfiedLinkError("none of " + LIBRARIES + " was found");
  }

  static MethodHandle bind(String name, FunctionDescriptor type) {
    return Linker.nativeLinker().downcallHandle(LIBRARY.findOrThrow(name), type);
  }

  @Override
  public String name() {
    return "libjpeg-turbo";
  }

  @Override
  public Pixels decode(
      byte[] bytes, JpegHeader header, boolean grey, boolean fastDct, Scratch scratch) {
    return decode(bytes, header, grey, fastDct, header.height(), 1, scratch);
  }

  /// TurboJPEG 2 cannot crop. But if the header claims a shorter image, the decoder stops early and
  /// only warns of leftover bytes. A few extra rows are decoded, so that colours at the edge are
  /// smoothed as usual.
  ///
  /// That warning would hide later ones in a file with several scans or with restart markers, so
  /// such a file is decoded whole.
  Pixels decode(
      byte[] bytes,
      JpegHeader header,
      boolean grey,
      boolean fastDct,
      int rows,
      int divisor,
      Scratch scratch) {
    int height =
        header.inOnePiece() ? Math.min(header.height(), rows + MARGIN_ROWS) : header.height();
    boolean cmyk = header.components() == 4;
    Pixels pixels =
        Pixels.in(
            scratch,
            Math.ceilDiv(height, divisor),
            Math.ceilDiv(header.width(), divisor),
            cmyk ? 4 : grey ? 1 : 3);
    var _ =
        withHandle(handle -> {
          handle.decompress(
              bytes,
              header.heightAt(),
              height,
              pixels,
              cmyk ? CMYK : grey ? GRAY : RGB,
              LIMIT_SCANS | (fastDct ? FAST_DCT : 0));
          return pixels;
        });
    return cmyk ? pixels.cmykToRgb(header.adobe()) : pixels;
  }

  /// Decodes little more than `wanted`. Returns null if the library is too old for that, or finds
  /// anything unusual. [#decode] then deals with the file.
  Region.@Nullable Decoded crop(
      byte[] bytes,
      JpegHeader header,
      boolean grey,
      boolean fastDct,
      Region wanted,
      Scratch scratch) {
    return CROPS && header.components() < 4
        ? withHandle(handle -> handle.crop(bytes, header, grey, fastDct, wanted, scratch))
        : null;
  }

  /// Work with a decompressor, which returns null or throws if it fails.
  private interface Work<T> {
    @Nullable T with(Handle handle) throws Throwable;
  }

  private <T> @Nullable T withHandle(Work<T> work) {
    try {
      Handle handle = idle.pollFirst();
      handle = handle != null ? handle : new Handle();
      T result = null;
      try {
        result = work.with(handle);
        return result;
      } finally {
        // After a failure the handle may keep tables of that file, and give them to the next.
        if (result == null || handle.buffer.byteSize() > KEPT_BYTES || !idle.offerFirst(handle)) {
          handle.free();
        }
      }
    } catch (Throwable e) {
      throw Futures.unchecked(e);
    }
  }

  /// A decompressor, with native memory for its input and its output. Heap arrays could be passed
  /// only by holding up the garbage collector for the whole call.
  private static final class Handle {
    private final MemorySegment decompressor;
    private MemorySegment buffer = MemorySegment.NULL;

    Handle() throws Throwable {
      decompressor = (MemorySegment) INIT.invokeExact();
      if (decompressor.address() == 0) {
        throw new OutOfMemoryError("libjpeg-turbo cannot start");
      }
    }

    void decompress(byte[] bytes, int heightAt, int height, Pixels into, int format, int flags)
        throws Throwable {
      int size = into.height() * into.width() * into.channels();
      reserve(Math.addExact(size, bytes.length));
      MemorySegment.copy(bytes, 0, buffer, JAVA_BYTE, size, bytes.length);
      buffer.set(
          ValueLayout.JAVA_CHAR_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN),
          (long) size + heightAt,
          (char) height);
      int status =
          (int)
              DECOMPRESS.invokeExact(
                  decompressor,
                  buffer.asSlice(size),
                  (long) bytes.length,
                  buffer,
                  into.width(),
                  0,
                  into.height(),
                  format,
                  flags);
      if (status != 0) {
        String problem =
            ((MemorySegment) ERROR_TEXT.invokeExact(decompressor)).reinterpret(256).getString(0);
        if ((int) ERROR_CODE.invokeExact(decompressor) != WARNING
            || !HARMLESS.matcher(problem).find()) {
          throw JpegBits.damaged(problem);
        }
        JpegDecoder.checkBehind(problem, bytes);
      }
      MemorySegment.copy(buffer, JAVA_BYTE, 0, into.data(), 0, size);
    }

    Region.@Nullable Decoded crop(
        byte[] bytes,
        JpegHeader header,
        boolean grey,
        boolean fastDct,
        Region wanted,
        Scratch scratch)
        throws Throwable {
      int channels = grey ? 1 : 3;
      int most = wanted.height() * header.width() * channels;
      reserve(Math.addExact(most, bytes.length));
      MemorySegment jpeg = buffer.asSlice(most, bytes.length);
      jpeg.copyFrom(MemorySegment.ofArray(bytes));
      Region region =
          TurboCropping.decode(
              decompressor, jpeg, header, wanted, grey ? GRAY : RGB, fastDct, buffer);
      if (region == null) {
        return null;
      }
      Pixels pixels = Pixels.in(scratch, region.height(), region.width(), channels);
      MemorySegment.copy(
          buffer, JAVA_BYTE, 0, pixels.data(), 0, region.height() * region.width() * channels);
      return new Region.Decoded(pixels, region.top(), region.left());
    }

    private void reserve(int size) throws Throwable {
      if (buffer.byteSize() < size) {
        FREE.invokeExact(buffer);
        int roomy = (int) Math.min(Integer.MAX_VALUE, size + size / 4L);
        buffer = (MemorySegment) ALLOCATE.invokeExact(roomy);
        if (buffer.address() == 0) {
          throw new OutOfMemoryError("no native memory for an image of " + size + " bytes");
        }
        buffer = buffer.reinterpret(roomy);
      }
    }

    void free() throws Throwable {
      FREE.invokeExact(buffer);
      int _ = (int) DESTROY.invokeExact(decompressor);
    }
  }
}
