package dev.millrace.codecs;

import dev.millrace.codec.Codec;
import java.io.InputStream;
import java.util.regex.Pattern;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;

/// bzip2, with any number of streams.
public final class Bzip2Codec implements Codec {
  private static final Pattern MAGIC = Pattern.compile("425a683[1-9](314159265359|177245385090)");

  /// Called by the service loader.
  public Bzip2Codec() {}

  @Override
  public boolean recognises(byte[] head) {
    return LibraryStream.starts(head, MAGIC);
  }

  @Override
  public InputStream decompress(InputStream compressed) {
    return new LibraryStream("bzip2", compressed, in -> new BZip2CompressorInputStream(in, true));
  }
}
