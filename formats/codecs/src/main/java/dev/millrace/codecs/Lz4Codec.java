package dev.millrace.codecs;

import dev.millrace.codec.Codec;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Pattern;
import net.jpountz.lz4.LZ4FrameInputStream;
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorInputStream;

/// LZ4's frame format.
public final class Lz4Codec implements Codec {
  private static final Pattern MAGIC = Pattern.compile("04224d18");
  private static final int INDEPENDENT_BLOCKS = 0x20;

  /// Called by the service loader.
  public Lz4Codec() {}

  @Override
  public boolean recognises(byte[] head) {
    return LibraryStream.starts(head, MAGIC);
  }

  @Override
  public InputStream decompress(InputStream compressed) {
    return new LibraryStream("LZ4", compressed, Lz4Codec::frames);
  }

  /// lz4-java is the faster, but does not read blocks that refer to earlier ones, which Python
  /// writes.
  private static InputStream frames(InputStream in) throws IOException {
    in.mark(5);
    byte[] head = in.readNBytes(5);
    in.reset();
    return head.length == 5 && (head[4] & INDEPENDENT_BLOCKS) != 0
        ? new LZ4FrameInputStream(in)
        : new FramedLZ4CompressorInputStream(in, true);
  }
}
