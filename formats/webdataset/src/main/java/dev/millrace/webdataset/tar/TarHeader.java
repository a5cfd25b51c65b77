package dev.millrace.webdataset.tar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// The 512 bytes before a member of a tar file.
///
/// @param type says whether the member is a file, a folder, a link, or more about the next member
record TarHeader(String name, char type, long size) {
  static final int BYTES = 512;

  // Where the fields lie.
  private static final int NAME_BYTES = 100;
  private static final int SIZE = 124;
  private static final int SIZE_BYTES = 12;
  private static final int CHECKSUM = 148;
  private static final int CHECKSUM_BYTES = 8;
  private static final int TYPE = 156;
  private static final int MAGIC = 257;
  private static final int PREFIX = 345;
  private static final int PREFIX_BYTES = 155;

  private static final Pattern RECORD_START = Pattern.compile("(\\d{1,8}) ([^=]*+)=");
  private static final byte[] ZEROS = new byte[BYTES];

  static boolean isZeros(byte[] bytes, int at) {
    return Arrays.equals(bytes, at, at + BYTES, ZEROS, 0, BYTES);
  }

  /// Returns the header at `at`, or null if its checksum or its size is wrong.
  static @Nullable TarHeader parse(byte[] bytes, int at) {
    long sum = ' ' * CHECKSUM_BYTES;
    for (int i = 0; i < BYTES; i++) {
      sum += i >= CHECKSUM && i < CHECKSUM + CHECKSUM_BYTES ? 0 : bytes[at + i] & 0xff;
    }
    long size = number(bytes, at + SIZE, SIZE_BYTES);
    if (sum != number(bytes, at + CHECKSUM, CHECKSUM_BYTES) || size < 0) {
      return null;
    }
    // GNU's form has other things where POSIX's has the start of the name.
    String prefix =
        text(bytes, at + MAGIC, 6).equals("ustar") ? text(bytes, at + PREFIX, PREFIX_BYTES) : "";
    return new TarHeader(
        (prefix.isEmpty() ? "" : prefix + "/") + text(bytes, at, NAME_BYTES),
        (char) bytes[at + TYPE],
        size);
  }

  /// Returns the bytes up to the first zero, one character for each. A name need not be valid
  /// UTF-8.
  static String text(byte[] bytes, int at, int most) {
    int length = 0;
    while (length < most && bytes[at + length] != 0) {
      length++;
    }
    return new String(bytes, at, length, ISO_8859_1);
  }

  /// Returns an octal number or, if the first bit is set, a binary one. Returns -1 if it is
  /// neither.
  private static long number(byte[] bytes, int at, int length) {
    if (bytes[at] == (byte) 0x80) {
      var number = new BigInteger(1, bytes, at + 1, length - 1);
      return number.bitLength() < Long.SIZE - 2 ? number.longValue() : -1;
    }
    try {
      return Long.parseLong("0" + text(bytes, at, length).strip(), 8);
    } catch (NumberFormatException _) {
      return -1;
    }
  }

  boolean isFile() {
    return (type == '0' || type == 0 || type == '7') && !name.endsWith("/");
  }

  /// Returns whether the content of the member is elsewhere, or is not stored plainly.
  boolean isIndirect() {
    return type == '1' || type == '2' || type == 'S';
  }

  /// Returns whether this only gives a long name or other facts about the next member.
  boolean describesNext() {
    return type == 'L' || type == 'K' || type == 'x' || type == 'X';
  }

  /// Returns the bytes that follow the header.
  long paddedSize() {
    return type == '1' || type == '2' || type == '5' ? 0 : Math.ceilDiv(size, BYTES) * BYTES;
  }

  /// Adds what the `content` of this member says of the next one to `facts`. Returns false if it is
  /// damaged.
  boolean readFacts(byte[] content, Map<String, String> facts) {
    if (type == 'L') {
      facts.put("path", text(content, 0, content.length));
    }
    // Each record is its own length, a space, `key=value` and a line end.
    String records = type == 'x' || type == 'X' ? new String(content, ISO_8859_1) : "";
    Matcher start = RECORD_START.matcher(records);
    for (int at = 0, end; at < records.length(); at = end) {
      if (!start.region(at, records.length()).lookingAt()) {
        return false;
      }
      end = at + Integer.parseInt(start.group(1));
      if (end <= start.end() || end > records.length()) {
        return false;
      }
      facts.put(start.group(2), records.substring(start.end(), end - 1));
    }
    return facts.getOrDefault("size", "0").matches("\\d{1,18}");
  }

  /// Returns this header with the name and the size that earlier members gave it.
  TarHeader with(Map<String, String> facts) {
    boolean sparse = facts.keySet().stream().anyMatch(key -> key.startsWith("GNU.sparse."));
    return new TarHeader(
        facts.getOrDefault("GNU.sparse.name", facts.getOrDefault("path", name)),
        sparse ? 'S' : type,
        facts.containsKey("size") ? Long.parseLong(facts.get("size")) : size);
  }
}
