package dev.millrace.format.tokens;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.paths.PathNames;
import dev.millrace.tensor.ColumnType.Kind;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Optional;

/// Megatron's `.idx`. After its header come each sequence's length, each one's offset in the
/// `.bin`, and the first sequence of each document. A row is a document.
final class MegatronIndex implements TokenTable.Ranges {
  static final byte[] MAGIC = "MMIDIDX\0\0".getBytes(StandardCharsets.US_ASCII);
  private static final ValueLayout.OfLong LONG =
      ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
  private static final ValueLayout.OfInt INT =
      ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
  private static final int VERSION_AT = 9;
  private static final int TYPE_AT = 17;
  private static final int SEQUENCES_AT = 18;
  private static final int DOCUMENTS_AT = 26;
  private static final int HEADER = 34;
  private static final Map<Integer, Kind> TYPES =
      Map.of(
          1, Kind.UINT8, 2, Kind.INT8, 3, Kind.INT16, 4, Kind.INT32, 5, Kind.INT64, 8, Kind.UINT16);

  private final DataFile file;
  private final MemorySegment bytes;
  private final long dataBytes;
  private final Kind kind;
  private final long sequences;
  private final long documents;

  /// Takes the index, and the size of its `.bin`.
  MegatronIndex(DataFile file, long dataBytes) {
    this.file = file;
    this.bytes = contentOf(file);
    this.dataBytes = dataBytes;
    if (bytes.byteSize() < HEADER
        || bytes.asSlice(0, MAGIC.length).mismatch(MemorySegment.ofArray(MAGIC)) >= 0
        || bytes.get(LONG, VERSION_AT) != 1) {
      throw failure("this is no index of Megatron's, in version 1");
    }
    int code = bytes.get(ValueLayout.JAVA_BYTE, TYPE_AT);
    this.kind =
        Optional.ofNullable(TYPES.get(code))
            .orElseThrow(() -> failure("its type, number " + code + ", is no integer"));
    this.sequences = bytes.get(LONG, SEQUENCES_AT);
    this.documents = bytes.get(LONG, DOCUMENTS_AT) - 1;
    if (sequences < 0
        || documents < 0
        || Math.max(sequences, documents) > bytes.byteSize()
        || documentsAt() + Long.BYTES * (documents + 1) > bytes.byteSize()) {
      throw failure("the index is cut short or damaged");
    }
    if (firstSequence(0) != 0 || firstSequence(documents) != sequences) {
      throw failure("its documents do not hold all its " + sequences + " sequences");
    }
    long end = sequences == 0 ? 0 : endOf(sequences - 1);
    if (end != dataBytes) {
      throw failure(
          "it is the index of " + end + " bytes, but the .bin beside it has " + dataBytes);
    }
  }

  /// A local index is mapped, since it may list a billion documents.
  private static MemorySegment contentOf(DataFile file) {
    if (file.path().contains("://") || file.stat().size() < 1 << 20) {
      return MemorySegment.ofArray(file.read());
    }
    try (var channel = FileChannel.open(PathNames.local(file.path()))) {
      return channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), Arena.ofAuto());
    } catch (IOException e) {
      throw StorageException.of(file.path(), "read", e);
    }
  }

  private DataException failure(String problem) {
    return new DataException(problem, Origin.ofFile(file.path()), null, null);
  }

  private long documentsAt() {
    return HEADER + (Integer.BYTES + Long.BYTES) * sequences;
  }

  private long firstSequence(long document) {
    return bytes.get(LONG, documentsAt() + Long.BYTES * document);
  }

  private long startOf(long sequence) {
    return bytes.get(LONG, HEADER + Integer.BYTES * sequences + Long.BYTES * sequence);
  }

  private long endOf(long sequence) {
    return startOf(sequence)
        + (long) bytes.get(INT, HEADER + Integer.BYTES * sequence) * kind.width();
  }

  @Override
  public Kind kind() {
    return kind;
  }

  @Override
  public long rows() {
    return documents;
  }

  @Override
  public long start(long row) {
    long sequence = firstSequence(row);
    long start =
        sequence < 0 || sequence > sequences
            ? -1
            : sequence == sequences ? dataBytes : startOf(sequence);
    if (start < 0 || start > dataBytes || start != (sequence == 0 ? 0 : endOf(sequence - 1))) {
      throw failure("the index is damaged at document " + row);
    }
    return start;
  }
}
