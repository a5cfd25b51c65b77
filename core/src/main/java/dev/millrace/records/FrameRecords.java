package dev.millrace.records;

import dev.millrace.bytes.Frames;
import dev.millrace.bytes.ReadBuffer;
import java.io.IOException;

/// Reads TFRecord frames, and verifies both checksums of each.
public final class FrameRecords extends Records<byte[]> {
  private final RecordLimit limit;
  private long stop = Long.MAX_VALUE;

  // Records often have one length, and an equal header need not be verified again.
  private long verifiedLength;
  private long verifiedChecksum = Long.MIN_VALUE;

  public FrameRecords(ReadBuffer window, long record, RecordLimit limit) {
    super(window, record);
    this.limit = limit;
  }

  @Override
  public boolean read(Sink<byte[]> sink) throws IOException {
    while (!sink.isFull() && window.offset() < stop) {
      if (window.available() < Frames.HEADER) {
        if (sink.hasAny()) {
          return true;
        }
        if (!window.fill(Frames.HEADER)) {
          return window.available() > 0
              && cut(sink, "its header has " + window.available() + " of 12 bytes");
        }
      }
      long length = Frames.length(window.bytes, window.position);
      int checksum = Frames.intAt(window.bytes, window.position + Long.BYTES);
      if (length != verifiedLength || checksum != verifiedChecksum) {
        if (!Frames.isHeader(window.bytes, window.position)) {
          return findNextHeader(sink);
        }
        verifiedLength = length;
        verifiedChecksum = checksum;
      }
      if (length < 0 || length > limit.bytes() || window.available() < length + Frames.OVERHEAD) {
        if (sink.hasAny()) {
          return true;
        }
        if (length < 0 || length > limit.bytes()) {
          return refuse(sink, length);
        }
        if (length + Frames.OVERHEAD > window.remaining()
            || !window.fill((int) length + Frames.OVERHEAD)) {
          return cut(
              sink,
              "it needs "
                  + (length + Frames.OVERHEAD)
                  + " bytes, and "
                  + (window.remaining() == Long.MAX_VALUE ? window.available() : window.remaining())
                  + " are left");
        }
      }
      if (Frames.hasValidChecksum(window.bytes, window.position + Frames.HEADER, (int) length)) {
        sink.add(window.copy(Frames.HEADER, (int) length), record++, window.offset());
        window.position += (int) length + Frames.OVERHEAD;
      } else {
        return passDamagedPayload(sink, (int) length + Frames.OVERHEAD);
      }
    }
    return true;
  }

  private boolean cut(Sink<byte[]> sink, String detail) throws IOException {
    sink.fail("the file ends inside this record: " + detail, record++, window.offset());
    // Another file may have been appended to the cut one.
    return scan();
  }

  private boolean refuse(Sink<byte[]> sink, long length) throws IOException {
    boolean impossible = length < 0 || length > window.remaining();
    sink.fail(
        "the record claims "
            + Long.toUnsignedString(length)
            + " bytes, "
            + (impossible ? "more than the file holds" : "over " + limit),
        record++,
        window.offset());
    return scan();
  }

  private boolean passDamagedPayload(Sink<byte[]> sink, int frame) throws IOException {
    sink.fail("the record is damaged: its payload's checksum is wrong", record++, window.offset());
    // If bytes were lost or added, the next record is not where this one's length says.
    if (window.fill(frame + Frames.HEADER)
        && !Frames.isHeader(window.bytes, window.position + frame)) {
      for (int at = 1; at < frame; at++) {
        if (Frames.isHeader(window.bytes, window.position + at)) {
          window.position += at;
          return true;
        }
      }
    }
    window.position += frame;
    return true;
  }

  private boolean findNextHeader(Sink<byte[]> sink) throws IOException {
    sink.fail(
        window.offset() == 0
            ? "this is not a TFRecord file, or its first record is damaged: the length's checksum is wrong"
            : "the record is damaged: its length's checksum is wrong",
        record++,
        window.offset());
    return scan();
  }

  /// Makes [#read] return before a record that starts at `offset` or later.
  void stopAt(long offset) {
    stop = offset;
  }

  private boolean scan() throws IOException {
    window.position++;
    return seekHeader(Long.MAX_VALUE);
  }

  /// Moves to the first place before `end` that holds a length with its checksum, if there is one.
  boolean seekHeader(long end) throws IOException {
    for (; window.offset() < end && window.fill(Frames.HEADER); window.position++) {
      // Without the test of the length, 32 bits of checksum would match once in 4 GB.
      if (Frames.length(window.bytes, window.position) >>> 31 == 0
          && Frames.isHeader(window.bytes, window.position)) {
        return true;
      }
    }
    return false;
  }
}
