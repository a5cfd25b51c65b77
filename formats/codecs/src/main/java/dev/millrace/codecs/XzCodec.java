package dev.millrace.codecs;

import dev.millrace.codec.Codec;
import java.io.IOException;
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
    return new LibraryStream("xz", compressed, Library::open);
  }

  /// Keeps the library out of the wheel's start cache. Its packages are sealed, and the JVM does
  /// not start once such a cache has moved.
  private static final class Library {
    static InputStream open(InputStream compressed) throws IOException {
      return new XZInputStream(compressed, (int) (Runtime.getRuntime().maxMemory() / 2 / 1024));
    }
  }
}
