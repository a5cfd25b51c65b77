package dev.millrace.format.tokens;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.NumberedTable;
import dev.millrace.format.Table;
import dev.millrace.format.npy.NpyHeader;
import dev.millrace.format.npy.NpyType;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RandomReader;
import dev.millrace.tensor.ColumnType.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/// Files that hold nothing but tokens, as NumPy's `tofile` writes them. Nothing in them says their
/// type, so each type is a format, which is read only when it is named.
public abstract sealed class FlatFormat implements Format {
  /// The tokens in a row, unless they are packed to another length.
  private static final int USUAL_RUN = 2048;

  /// The files of llm.c begin with one of these numbers, in a header of a fixed size.
  private static final Set<Integer> HEADER_MARKS = Set.of(20240520, 20240801);

  private static final int HEADER_BYTES = 1024;

  private final Kind kind;

  private FlatFormat(Kind kind) {
    this.kind = kind;
  }

  /// Tokens of 16 bits.
  public static final class UInt16 extends FlatFormat {
    /// Called by the service loader.
    public UInt16() {
      super(Kind.UINT16);
    }
  }

  /// Tokens of 32 bits.
  public static final class UInt32 extends FlatFormat {
    /// Called by the service loader.
    public UInt32() {
      super(Kind.UINT32);
    }
  }

  /// Tokens of 32 bits with a sign.
  public static final class Int32 extends FlatFormat {
    /// Called by the service loader.
    public Int32() {
      super(Kind.INT32);
    }
  }

  @Override
  public String name() {
    return kind.toString();
  }

  @Override
  public Match match(DataFile file, byte[] head) {
    return Match.NONE;
  }

  @Override
  public Table open(FileSet files) {
    return table(files.files(), USUAL_RUN);
  }

  private record Runs(Kind kind, long first, long end, long each) implements TokenTable.Ranges {
    @Override
    public long rows() {
      return Math.ceilDiv(end - first, each);
    }

    @Override
    public long start(long row) {
      return Math.min(end, first + row * each);
    }
  }

  private NumberedTable table(List<DataFile> all, int run) {
    return new TokenTable(all) {
      @Override
      Ranges open(DataFile file) {
        return new Runs(kind, firstToken(file), file.stat().size(), (long) run * kind.width());
      }

      @Override
      public Optional<NumberedTable> inRunsOf(int length) {
        return Optional.of(table(all, length));
      }
    };
  }

  private long firstToken(DataFile file) {
    long size = file.stat().size();
    var head = new byte[Long.BYTES];
    try (RandomReader reader = file.openRandom()) {
      reader.read(0, head, (int) Math.min(size, head.length));
    } catch (IOException e) {
      throw StorageException.of(file.path(), "read", e);
    }
    String start = new String(head, StandardCharsets.ISO_8859_1);
    if (start.startsWith(NpyHeader.MAGIC)) {
      return firstOfArray(file);
    }
    String problem =
        start.startsWith("MMIDIDX")
            ? "this file says its own type, so name no format"
            : file.name().matches("(?i).*\\.(gz|zstd?|bz2|xz|lz4)")
                ? "a flat file of tokens must not be compressed"
                : size % kind.width() != 0
                    ? "its " + size + " bytes are no whole number of " + kind
                    : null;
    if (problem != null) {
      throw new DataException(problem, Origin.ofFile(file.path()), null, null);
    }
    return size >= HEADER_BYTES
            && HEADER_MARKS.contains(ByteBuffer.wrap(head).order(ByteOrder.LITTLE_ENDIAN).getInt())
        ? HEADER_BYTES
        : 0;
  }

  private long firstOfArray(DataFile file) {
    NpyHeader header = NpyHeader.read(file);
    NpyType type = header.members().getFirst().type();
    if (header.shape().size() > 1
        || header.itemBytes() != kind.width()
        || type.inColumns().kind() != kind
        || type.isBigEndian()) {
      throw new DataException(
          "this array is no flat run of " + kind + "; it says its own type, so name no format",
          Origin.ofFile(file.path()),
          null,
          null);
    }
    return header.start();
  }
}
