package dev.millrace.codec;

import java.io.IOException;
import java.io.InputStream;

/// A compression format. Every reader decompresses the files that some codec recognises.
///
/// Codecs are found with `ServiceLoader`, so a jar on the class path can add one.
public interface Codec {
  /// Returns whether a file that starts with `head` is in this format. `head` has up to 64 bytes.
  boolean recognises(byte[] head);

  /// Returns whether raw numbers could pass [#recognises] by chance. Such a codec is not tried on
  /// files of fixed-length records.
  default boolean hasWeakSignature() {
    return false;
  }

  /// Returns the content of `compressed`, and closes that stream when it is closed itself. Reading
  /// must throw [dev.millrace.error.DamagedStreamException] if the file is damaged or cut short.
  InputStream decompress(InputStream compressed) throws IOException;
}
