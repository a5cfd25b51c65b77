package dev.millrace.tfrecord;

/// How a TFRecord file is compressed when it is written. Readers find it out by themselves.
public enum Compression {
  /// Not at all, which is the fastest to read.
  NONE,
  /// TensorFlow's `GZIP`.
  GZIP,
  /// TensorFlow's `ZLIB`.
  ZLIB
}
