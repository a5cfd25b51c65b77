package dev.millrace.codec.bytes;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/// Recognises the compressions and containers that a reader cannot take, so that the refusal can
/// name them.
final class ForeignFormats {
  /// How many bytes at the start of a file are examined.
  static final int HEAD = 264;

  /// A kind of file.
  ///
  /// @param artifact the module that reads it, or empty
  record Kind(String name, String artifact) {
    static final Kind LFS_POINTER = new Kind("a Git LFS pointer", "");

    static Kind ofCodec(String name) {
      return new Kind("compressed with " + name, CODECS);
    }

    /// Returns whether a format plug-in reads it, and not a codec.
    boolean isFormat() {
      return !artifact.isEmpty() && !artifact.equals(CODECS);
    }

    String refusal() {
      if (equals(LFS_POINTER)) {
        return "the file is "
            + name
            + ", and not the data that it stands for; fetch that with git lfs pull";
      }
      return "the file is "
          + name
          + (artifact.isEmpty()
              ? ", which Millrace does not read; unpack or export it first"
              : isFormat()
                  ? ", which this reader does not read; use the one in dev.millrace:" + artifact
                  : "; add dev.millrace:" + artifact + " to the class path");
    }
  }

  /// @param start matches the first bytes, in hexadecimal
  private record Magic(Pattern start, Kind kind) {
    Magic(String start, Kind kind) {
      this(Pattern.compile(start), kind);
    }

    Magic(String start, String name) {
      this(start, new Kind(name, ""));
    }
  }

  private static final String CODECS = "millrace-codecs";
  private static final List<Magic> MAGICS =
      List.of(
          new Magic("28b52ffd|5.2a4d18", Kind.ofCodec("zstd")),
          new Magic("fd377a585a00", Kind.ofCodec("xz")),
          new Magic("5d0000....(ffffffffffffffff|.{10}000000)00", "compressed with LZMA"),
          new Magic("4c5a495001", "compressed with lzip"),
          new Magic("04224d18", Kind.ofCodec("LZ4")),
          new Magic(
              "02214c18|4c5a34426c6f636b", "compressed with LZ4, but not in its frame format"),
          new Magic("ff060000734e61|82534e41505059", Kind.ofCodec("Snappy")),
          new Magic("425a683[1-9](314159265359|177245385090)", Kind.ofCodec("bzip2")),
          new Magic("894c5a4f00", "compressed with LZO"),
          new Magic("1f9d[89]", "compressed with Unix compress"),
          new Magic("504b0304", "a compressed zip archive or an Excel workbook"),
          new Magic("377abcaf271c", "a compressed 7z archive"),
          new Magic("526172211a07", "a compressed RAR archive"),
          new Magic(".{514}7573746172(00|2020)", new Kind("a tar archive", "millrace-webdataset")),
          new Magic("d0cf11e0a1b1", "an old Office document"),
          new Magic("5041523115", new Kind("Parquet", "millrace-parquet")),
          new Magic(
              HexFormat.of().formatHex("version https://git-lfs".getBytes(US_ASCII)),
              Kind.LFS_POINTER),
          new Magic("4f626a01", "Avro"),
          new Magic("4152524f57310000", new Kind("Arrow", "millrace-arrow")),
          new Magic("894844460d0a1a0a", "HDF5"),
          new Magic("934e554d5059", new Kind("a NumPy array", "millrace-loader")));

  /// These have no magic number when Hadoop or a library writes them bare, so a binary file's name
  /// decides.
  private static final Map<String, String> BY_SUFFIX =
      Map.of(
          "snappy", "Snappy", "sz", "Snappy", "lz4", "LZ4", "lzo_deflate", "LZO", "br", "Brotli");

  private ForeignFormats() {}

  /// Returns what a file is, if it is of such a kind. It must not be TFRecord.
  static Optional<Kind> of(String name, byte[] head) {
    String hex = HexFormat.of().formatHex(head, 0, Math.min(head.length, HEAD));
    return MAGICS.stream()
        .filter(magic -> magic.start.matcher(hex).lookingAt())
        .map(Magic::kind)
        .findFirst()
        .or(() ->
            HadoopBlocks.codecOf(head).map(codec -> Kind.ofCodec(codec + ", in Hadoop's blocks")))
        .or(() ->
            Optional.ofNullable(
                    BY_SUFFIX.get(
                        name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT)))
                .filter(_ -> Content.isBinary(head))
                .map(codec -> new Kind("compressed with " + codec + ", with no frames", "")));
  }
}
