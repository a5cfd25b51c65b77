package dev.millrace.bytes;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/// Recognises the compressions and containers that Millrace does not read, so that the refusal can
/// name them.
final class ForeignFormats {
  /// How many bytes at the start of a file are examined.
  static final int HEAD = 264;

  /// @param start matches the first bytes, in hexadecimal
  private record Kind(Pattern start, String name) {
    Kind(String start, String name) {
      this(Pattern.compile(start), name);
    }
  }

  private static final List<Kind> KINDS =
      List.of(
          new Kind("28b52ffd|5.2a4d18", "compressed with zstd"),
          new Kind("fd377a585a00", "compressed with xz"),
          new Kind("5d0000....(ffffffffffffffff|.{10}000000)00", "compressed with LZMA"),
          new Kind("4c5a495001", "compressed with lzip"),
          new Kind("04224d18|02214c18|4c5a34426c6f636b", "compressed with LZ4"),
          new Kind("ff060000734e61|82534e41505059", "compressed with Snappy"),
          new Kind("425a683[1-9](314159265359|177245385090)", "compressed with bzip2"),
          new Kind("894c5a4f00", "compressed with LZO"),
          new Kind("1f9d[89]", "compressed with Unix compress"),
          new Kind("504b0304", "a compressed zip archive or an Excel workbook"),
          new Kind("377abcaf271c", "a compressed 7z archive"),
          new Kind("526172211a07", "a compressed RAR archive"),
          new Kind(".{514}7573746172(00|2020)", "a tar archive"),
          new Kind("d0cf11e0a1b1", "an old Office document"),
          new Kind("5041523115", "Parquet"),
          new Kind("4f626a01", "Avro"),
          new Kind("4152524f57310000", "Arrow"),
          new Kind("894844460d0a1a0a", "HDF5"),
          new Kind("934e554d5059", "a NumPy array"));

  /// These have no magic number when Hadoop or a library writes them bare, so a binary file's name
  /// decides.
  private static final Map<String, String> BY_SUFFIX =
      Map.of(
          "snappy", "Snappy", "sz", "Snappy", "lz4", "LZ4", "lzo_deflate", "LZO", "br", "Brotli");

  private ForeignFormats() {}

  /// Returns what a file is, as in "compressed with xz", if it is of such a kind. It must not be
  /// TFRecord.
  static Optional<String> of(String name, byte[] head) {
    String hex = HexFormat.of().formatHex(head);
    return KINDS.stream()
        .filter(kind -> kind.start.matcher(hex).lookingAt())
        .map(Kind::name)
        .findFirst()
        .or(() -> codec(name, head).map(codec -> "compressed with " + codec));
  }

  private static Optional<String> codec(String name, byte[] head) {
    String named =
        BY_SUFFIX.get(name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT));
    if (named != null && Content.isBinary(head)) {
      return Optional.of(named);
    }
    return hadoopCodec(head);
  }

  /// A Hadoop block starts with its plain and its packed length, big-endian. Snappy then repeats
  /// the plain one as a varint.
  private static Optional<String> hadoopCodec(byte[] head) {
    if (head.length < 12 || Encodings.certain(head).isPresent()) {
      return Optional.empty();
    }
    int plain = ByteBuffer.wrap(head).getInt(0);
    int packed = ByteBuffer.wrap(head).getInt(4);
    if (plain <= 0
        || plain >= 1 << 24
        || packed <= 0
        || packed > plain + plain / 6 + 32
        || packed < plain / 256) {
      return Optional.empty();
    }
    int repeated = 0;
    for (int i = 0; i < 4 && (i == 0 || head[7 + i] < 0); i++) {
      repeated |= (head[8 + i] & 0x7f) << (7 * i);
    }
    // LZ4's first token says how many literals follow, and there must be some.
    return repeated == plain
        ? Optional.of("Snappy, in Hadoop's blocks")
        : (head[8] & 0xf0) != 0 && packed > 8
            ? Optional.of("LZ4 or LZO, in Hadoop's blocks")
            : Optional.empty();
  }
}
