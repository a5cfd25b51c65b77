package dev.millrace.arrow;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.error.DataException;
import dev.millrace.storage.RandomReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import org.apache.arrow.flatbuf.Footer;
import org.apache.arrow.flatbuf.Message;

/// Reads the messages of a file or a stream. Each is a FlatBuffer, followed by a body.
record Messages(RandomReader reader, long size) {
  static final String MAGIC = "ARROW1";
  static final String OLD_FEATHER = "FEA1";

  private static final int LONGEST = 64 << 20;
  private static final int FIRST_READ = 4096;
  private static final int MARK = -1;

  /// A message, and where its body lies.
  record Framed(Message message, long body, long end) {}

  /// Returns the message at an offset, or empty at the mark that ends a stream.
  Optional<Framed> at(long offset) throws IOException {
    ByteBuffer head = bytes(offset, Math.clamp(size - offset, Integer.BYTES, FIRST_READ));
    int length = head.getInt();
    length = length == MARK ? head.getInt() : length;
    if (length == 0) {
      return Optional.empty();
    }
    if (length < 0 || length > LONGEST) {
      throw new DataException(
          "the message at byte "
              + offset
              + " would have "
              + Integer.toUnsignedString(length)
              + " bytes, and the limit is 64 MiB. The file is damaged, compressed as a whole, or not Arrow");
    }
    long body = offset + head.position() + length;
    Message message =
        Message.getRootAsMessage(
            length <= head.remaining()
                ? head.slice(head.position(), length)
                : bytes(body - length, length));
    if (message.bodyLength() < 0 || message.bodyLength() > size - body) {
      throw cutShort();
    }
    return Optional.of(new Framed(message, body, body + message.bodyLength()));
  }

  ByteBuffer bytes(long offset, int length) throws IOException {
    if (offset < 0 || length < 0 || length > size - offset) {
      throw cutShort();
    }
    var bytes = new byte[length];
    reader.read(offset, bytes);
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  static DataException cutShort() {
    return new DataException("the file is cut short, or still being written");
  }

  /// Returns the footer, if this is a file and no stream.
  Optional<Footer> footer() throws IOException {
    String start = ISO_8859_1.decode(bytes(0, MAGIC.length())).toString();
    if (start.startsWith(OLD_FEATHER)) {
      throw new DataException(
          "this is version 1 of Feather, which Millrace does not read; write it again");
    }
    if (!start.equals(MAGIC)) {
      return Optional.empty();
    }
    long end = size - Integer.BYTES - MAGIC.length();
    ByteBuffer tail = bytes(end, Integer.BYTES + MAGIC.length());
    int length = tail.getInt();
    if (!ISO_8859_1.decode(tail).toString().equals(MAGIC) || length > LONGEST) {
      throw cutShort();
    }
    return Optional.of(Footer.getRootAsFooter(bytes(end - length, length)));
  }
}
