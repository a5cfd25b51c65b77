package dev.millrace.cli.data;

import java.util.Locale;

/// The kinds of data that the commands read.
public enum Format {
  TFRECORD,
  CSV,
  IMAGES;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
