package dev.millrace.codecs;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.millrace.codec.Codec;
import java.io.InputStream;
import java.util.regex.Pattern;

/// Zstandard, with any number of frames.
public final class ZstdCodec implements Codec {
  private static final Pattern MAGIC = Pattern.compile("28b52ffd|5.2a4d18");

  /// Allows what `zstd --long=31` writes. The window lies outside the heap.
  private static final int WINDOW_BITS = 31;

  /// Called by the service loader.
  public ZstdCodec() {}

  @Override
  public boolean recognises(byte[] head) {
    return LibraryStream.starts(head, MAGIC);
  }

  @Override
  public InputStream decompress(InputStream compressed) {
    return new LibraryStream(
        "zstd", compressed, in -> new ZstdInputStreamNoFinalizer(in).setLongMax(WINDOW_BITS));
  }
}
