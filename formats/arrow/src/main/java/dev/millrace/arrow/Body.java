package dev.millrace.arrow;

import static java.util.Objects.requireNonNullElse;

import com.github.luben.zstd.Zstd;
import dev.millrace.error.DataException;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.CompressionType;
import org.apache.arrow.flatbuf.FieldNode;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.Type;
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorInputStream;
import org.jspecify.annotations.Nullable;

/// The buffers of one record batch. Of those that are not compressed, only the ranges that are
/// asked for are read.
@SuppressWarnings("ByteBufferBackingArray") // Every buffer wraps a whole array.
final class Body {
  /// A body of up to this size is read in one piece, if much of it is wanted.
  private static final int SMALL = 4 << 20;

  /// Batches differ a little in size, so the memory for one has this share to spare for the next.
  private static final int SPARE_SHARE = 16;

  /// No codec expands by more.
  private static final long LARGEST_RATIO = 40_000;

  /// Where a field is in a batch.
  ///
  /// @param buffer the number of its first buffer
  /// @param end that of the one after its own
  record Place(
      StoredField stored,
      int node,
      long length,
      long nulls,
      int buffer,
      int end,
      List<Place> children) {}

  private final Messages file;
  private final Messages.Framed framed;
  private final org.apache.arrow.flatbuf.RecordBatch header;
  private final Map<Integer, byte[]> expanded = new HashMap<>();
  private byte @Nullable [] whole;
  private int nodes;
  private int buffers;
  private int views;

  /// One for each column.
  final List<Place> places;

  Body(
      Messages file,
      Messages.Framed framed,
      org.apache.arrow.flatbuf.RecordBatch header,
      List<StoredField> columns) {
    this.file = file;
    this.framed = framed;
    this.header = header;
    this.places = columns.stream().map(this::place).toList();
    if (nodes != header.nodesLength()
        || buffers != header.buffersLength()
        || header.length() < 0
        || places.stream().anyMatch(place -> place.length != header.length())) {
      throw new IllegalArgumentException("a batch does not fit the schema");
    }
  }

  static Body ofRows(Messages file, Messages.Framed framed, List<StoredField> columns) {
    if (framed.message().headerType() != MessageHeader.RecordBatch) {
      throw new IllegalArgumentException("a message holds no rows");
    }
    return new Body(
        file,
        framed,
        (org.apache.arrow.flatbuf.RecordBatch)
            framed.message().header(new org.apache.arrow.flatbuf.RecordBatch()),
        columns);
  }

  private Place place(StoredField field) {
    StoredField stored = requireNonNullElse(field.codes(), field);
    int node = Objects.checkIndex(nodes++, header.nodesLength());
    int first = buffers;
    buffers += stored.buffers();
    if (stored.layout() == Type.Utf8View || stored.layout() == Type.BinaryView) {
      buffers +=
          (int)
              Objects.checkIndex(
                  header.variadicBufferCounts(
                      Objects.checkIndex(views++, header.variadicBufferCountsLength())),
                  header.buffersLength());
    }
    int end = buffers;
    FieldNode counts = header.nodes(node);
    return new Place(
        field,
        node,
        counts.length(),
        counts.nullCount(),
        first,
        end,
        stored.children().stream().map(this::place).toList());
  }

  long rows() {
    return header.length();
  }

  boolean isCompressed() {
    return header.compression() != null;
  }

  /// Returns the stored bytes of a field, with all that is in it.
  long storedBytes(Place place) {
    return IntStream.range(place.buffer, place.end)
            .mapToLong(buffer -> header.buffers(buffer).length())
            .sum()
        + place.children.stream().mapToLong(this::storedBytes).sum();
  }

  /// Like [#storedBytes], but uncompressed.
  long plainBytes(Place place) throws IOException {
    long sum = 0;
    for (int buffer = place.buffer; buffer < place.end; buffer++) {
      long stored = header.buffers(buffer).length();
      sum +=
          isCompressed() && stored >= Long.BYTES
              ? Math.clamp(stored(buffer, 0, Long.BYTES).getLong(), stored, stored * LARGEST_RATIO)
              : stored;
    }
    for (Place child : place.children) {
      sum += plainBytes(child);
    }
    return sum;
  }

  /// Says that about so many of its bytes will be asked for.
  ///
  /// @param before a body that is no longer used, whose memory this one may take over
  void expect(long bytes, @Nullable Body before) throws IOException {
    long length = framed.end() - framed.body();
    if (length <= SMALL && 2 * bytes >= length) {
      byte[] room =
          before != null && before.whole != null && before.whole.length >= length
              ? before.whole
              : new byte[(int) (length + length / SPARE_SHARE)];
      file.reader().read(framed.body(), room, (int) length);
      whole = room;
    }
  }

  /// Returns some bytes of a buffer, between the result's position and its limit.
  ByteBuffer read(int buffer, long from, long length) throws IOException {
    if (length == 0) {
      return ByteBuffer.allocate(0);
    }
    if (!isCompressed()) {
      return stored(buffer, from, length);
    }
    byte[] plain = expanded.get(buffer);
    if (plain == null) {
      plain = expand(stored(buffer, 0, header.buffers(buffer).length()));
      expanded.put(buffer, plain);
    }
    return ByteBuffer.wrap(plain, Math.toIntExact(from), Math.toIntExact(length))
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  private ByteBuffer stored(int number, long from, long length) throws IOException {
    Buffer buffer = header.buffers(number);
    Objects.checkFromIndexSize(buffer.offset(), buffer.length(), framed.end() - framed.body());
    long start = buffer.offset() + Objects.checkFromIndexSize(from, length, buffer.length());
    return whole != null
        ? ByteBuffer.wrap(whole, (int) start, (int) length).order(ByteOrder.LITTLE_ENDIAN)
        : file.bytes(framed.body() + start, Math.toIntExact(length));
  }

  private byte[] expand(ByteBuffer stored) {
    long length = stored.getLong();
    if (length == -1) {
      return Arrays.copyOfRange(stored.array(), stored.position(), stored.limit());
    }
    long most = Math.min(Integer.MAX_VALUE - Long.SIZE, Runtime.getRuntime().maxMemory() / 4);
    if (length < 0 || length > Math.min(most, stored.remaining() * LARGEST_RATIO)) {
      throw new DataException(
          "a compressed buffer would have "
              + length
              + " bytes, and the limit is "
              + most
              + " (a quarter of -Xmx); if it is valid, write smaller batches");
    }
    var plain = new byte[(int) length];
    if (header.compression().codec() == CompressionType.ZSTD) {
      Objects.checkIndex(
          length
              - Zstd.decompressByteArray(
                  plain, 0, plain.length, stored.array(), stored.position(), stored.remaining()),
          1);
      return plain;
    }
    // Arrow's writers link a frame's blocks, which lz4-java does not read.
    try (var frames =
        new DataInputStream(
            new FramedLZ4CompressorInputStream(
                new ByteArrayInputStream(stored.array(), stored.position(), stored.remaining())))) {
      frames.readFully(plain);
    } catch (IOException e) {
      throw new IllegalArgumentException(e);
    }
    return plain;
  }
}
