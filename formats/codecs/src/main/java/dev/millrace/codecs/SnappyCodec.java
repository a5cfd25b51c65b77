package dev.millrace.codecs;

import dev.millrace.codec.Codec;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Pattern;
import org.xerial.snappy.SnappyFramedInputStream;

/// Snappy's framing format, and the blocks of snappy-java's own stream.
public final class SnappyCodec implements Codec {
  private static final Pattern MAGIC = Pattern.compile("ff060000734e61|82534e41505059");

  /// Called by the service loader.
  public SnappyCodec() {}

  @Override
  public boolean recognises(byte[] head) {
    return LibraryStream.starts(head, MAGIC);
  }

  @Override
  public InputStream decompress(InputStream compressed) {
    return new LibraryStream("Snappy", compressed, SnappyCodec::frames);
  }

  private static InputStream frames(InputStream in) throws IOException {
    in.mark(1);
    boolean framed = in.read() == 0xff;
    in.reset();
    return framed ? new SnappyFramedInputStream(in) : BlockStream.ofSnappyJava(in);
  }
}
