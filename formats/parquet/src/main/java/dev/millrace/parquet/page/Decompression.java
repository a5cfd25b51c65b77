package dev.millrace.parquet.page;

import com.github.luben.zstd.Zstd;
import dev.millrace.error.DataException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import net.jpountz.lz4.LZ4Factory;
import org.apache.parquet.format.CompressionCodec;
import org.brotli.dec.BrotliInputStream;
import org.xerial.snappy.Snappy;

/// Decompresses pages.
final class Decompression {
  private Decompression() {}

  /// Fills `size` bytes of `plain` with what `length` bytes of `stored` hold.
  static void fill(
      CompressionCodec codec, byte[] stored, int from, int length, byte[] plain, int size) {
    long made;
    try {
      made =
          size == 0
              ? 0
              : switch (codec) {
                case UNCOMPRESSED -> {
                  System.arraycopy(stored, from, plain, 0, Math.min(length, size));
                  yield length;
                }
                // The library does not check that the output fits.
                case SNAPPY ->
                    Snappy.uncompressedLength(stored, from, length) == size
                        ? Snappy.uncompress(stored, from, length, plain, 0)
                        : -1;
                case ZSTD -> Zstd.decompressByteArray(plain, 0, size, stored, from, length);
                case GZIP ->
                    drain(
                        new GZIPInputStream(
                            new ByteArrayInputStream(stored, from, length), 1 << 16),
                        plain,
                        size);
                case BROTLI ->
                    drain(
                        new BrotliInputStream(new ByteArrayInputStream(stored, from, length)),
                        plain,
                        size);
                case LZ4_RAW -> lz4(stored, from, length, plain, 0, size);
                case LZ4 ->
                    isInHadoopBlocks(stored, from, length, size)
                        ? hadoopLz4(stored, from, length, plain, size)
                        : lz4(stored, from, length, plain, 0, size);
                case LZO ->
                    throw new DataException(
                        "a page is compressed with LZO, which Millrace does not read");
              };
    } catch (DataException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw new DataException("a page is damaged: it is not valid " + codec, null, null, e);
    }
    if (made != size) {
      throw new DataException("a page is damaged: it does not have the size that its header gives");
    }
  }

  private static int drain(InputStream stream, byte[] plain, int size) throws IOException {
    try (stream) {
      return stream.readNBytes(plain, 0, size) + (stream.read() < 0 ? 0 : 1);
    }
  }

  private static int lz4(byte[] stored, int from, int length, byte[] plain, int at, int size) {
    return LZ4Factory.fastestInstance()
        .safeDecompressor()
        .decompress(stored, from, length, plain, at, size - at);
  }

  /// Writers disagree on what the codec `LZ4` means. In Hadoop's form, each block follows its plain
  /// and its stored length.
  private static boolean isInHadoopBlocks(byte[] stored, int from, int length, int plainLength) {
    var bytes = ByteBuffer.wrap(stored);
    long at = from;
    long plain = 0;
    for (;
        at + Long.BYTES <= from + length;
        at += Long.BYTES + Integer.toUnsignedLong(bytes.getInt((int) at + Integer.BYTES))) {
      plain += bytes.getInt((int) at);
    }
    return at == from + length && plain == plainLength;
  }

  private static int hadoopLz4(byte[] stored, int from, int length, byte[] plain, int size) {
    int made = 0;
    for (int at = from, block; at < from + length; at += Long.BYTES + block) {
      block = ByteBuffer.wrap(stored).getInt(at + Integer.BYTES);
      made += lz4(stored, at + Long.BYTES, block, plain, made, size);
    }
    return made;
  }
}
