package dev.millrace.codecs;

import dev.millrace.codec.Codec;
import java.io.InputStream;
import java.util.regex.Pattern;
import org.tukaani.xz.XZInputStream;

/// xz, with any number of streams.
public final class XzCodec implements Codec {
  private static final Pattern MAGIC = Pattern.compile("fd377a585a00");

  /// Called by the service loader.
  public XzCodec() {}

  @Override
  public boolean recognises(byte[] head) {
    return LibraryStream.starts(head, MAGIC);
  }

  @Override
  public InputStream decompress(InputStream compressed) {
    return new LibraryStream(
        "xz",
        compressed,
        in -> new XZInputStream(in, (int) (Runtime.getRuntime().maxMemory() / 2 / 1024)));
  }
}
