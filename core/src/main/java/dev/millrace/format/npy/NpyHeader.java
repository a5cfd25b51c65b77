package dev.millrace.format.npy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RandomReader;
import dev.millrace.tensor.Shape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/// What the start of an `.npy` file says.
///
/// @param members the array's values or, if it is structured, its fields
/// @param itemBytes the size of one element, with all its fields
/// @param start where the values begin
public record NpyHeader(
    List<Member> members, int itemBytes, List<Long> shape, boolean isFortran, long start) {
  /// What every file starts with, in ISO 8859-1.
  public static final String MAGIC = "\223NUMPY";

  private static final int LONGEST = 1 << 20;
  private static final int MOST_DIMENSIONS = 32;
  private static final int LARGEST_ROW = 1 << 30;
  private static final int PREAMBLE = 12;

  /// One field of an element, or the whole of it.
  ///
  /// @param name empty for the whole
  /// @param offset where it lies in the element
  public record Member(String name, NpyType type, Shape shape, int offset) {}

  /// Reads and checks the header.
  ///
  /// @throws DataException that names the file
  public static NpyHeader read(DataFile file) {
    try (RandomReader reader = file.openRandom()) {
      return read(reader, file.stat().size());
    } catch (IOException e) {
      throw StorageException.of(file.path(), "read", e);
    } catch (ArithmeticException
        | ClassCastException
        | IndexOutOfBoundsException
        | IllegalArgumentException e) {
      throw new DataException("the header is damaged", Origin.ofFile(file.path()), null, e);
    } catch (DataException e) {
      throw e instanceof StorageException
          ? e
          : new DataException(e.problem(), Origin.ofFile(file.path()), null, e.getCause());
    }
  }

  private static NpyHeader read(RandomReader reader, long size) throws IOException {
    var first = new byte[PREAMBLE];
    reader.read(0, first, (int) Math.min(size, PREAMBLE));
    if (!new String(first, ISO_8859_1).startsWith(MAGIC)) {
      throw new DataException(
          "the file does not start as .npy does. It is empty, compressed, or of another format");
    }
    int version = first[MAGIC.length()];
    ByteBuffer lengths =
        ByteBuffer.wrap(first).order(ByteOrder.LITTLE_ENDIAN).position(MAGIC.length() + 2);
    long length =
        version == 1
            ? Short.toUnsignedInt(lengths.getShort())
            : Integer.toUnsignedLong(lengths.getInt());
    if (version < 1 || version > 3 || length > Math.min(LONGEST, size - lengths.position())) {
      throw new DataException(
          "the header is of version "
              + version
              + " and has "
              + length
              + " bytes; versions 1 to 3 are read, of up to 1 MiB");
    }
    var text = new byte[(int) length];
    reader.read(lengths.position(), text);
    NpyHeader header =
        of(
            (Map<?, ?>) PythonLiteral.parse(new String(text, version == 3 ? UTF_8 : ISO_8859_1)),
            lengths.position() + length);
    long end = Math.addExact(header.start, Math.multiplyExact(header.rows(), header.rowBytes()));
    if (end != size) {
      throw new DataException(
          "its header describes "
              + end
              + " bytes, and it has "
              + size
              + (end > size
                  ? "; it is cut short, or still being written"
                  : "; save each array in a file of its own"));
    }
    return header;
  }

  private static NpyHeader of(Map<?, ?> said, long start) {
    if (!said.keySet().equals(Set.of("descr", "fortran_order", "shape"))) {
      throw new IllegalArgumentException("its keys are " + said.keySet());
    }
    var members = new ArrayList<Member>();
    int itemBytes = addMembers("", requireNonNull(said.get("descr")), Shape.of(), 0, members);
    List<Long> shape = dimensions(requireNonNull(said.get("shape")));
    if (shape.isEmpty()) {
      throw new DataException("it holds a single value, and no rows");
    }
    long rowBytes = shape.stream().skip(1).reduce((long) itemBytes, Math::multiplyExact);
    if (rowBytes < 1 || rowBytes > LARGEST_ROW || members.isEmpty()) {
      throw new DataException("a row has " + rowBytes + " bytes, and may have from 1 to 1 GiB");
    }
    return new NpyHeader(
        List.copyOf(members),
        itemBytes,
        shape,
        (Boolean) requireNonNull(said.get("fortran_order")),
        start);
  }

  private static List<Long> dimensions(Object tuple) {
    List<Long> all = ((List<?>) tuple).stream().map(Long.class::cast).toList();
    if (all.size() > MOST_DIMENSIONS) {
      throw new DataException(
          "it has " + all.size() + " dimensions, and the limit is " + MOST_DIMENSIONS);
    }
    return all;
  }

  /// Returns the offset after them.
  private static int addMembers(
      String name, Object description, Shape shape, int offset, List<Member> members) {
    if (description instanceof String text) {
      NpyType type = NpyType.of(text);
      // Bytes with no name only align the next field.
      if (type.letter() != 'V' || !(name.isEmpty() || name.endsWith("."))) {
        members.add(new Member(name, type, shape, offset));
      }
      return Math.addExact(offset, Math.multiplyExact(type.bytes(), shape.size()));
    }
    if (shape.rank() > 0) {
      throw new DataException(
          "the field '" + name + "' is an array of records, which Millrace does not read");
    }
    int end = offset;
    for (Object each : (List<?>) description) {
      List<?> field = (List<?>) each;
      String own = (String) (field.get(0) instanceof List<?> titled ? titled.get(1) : field.get(0));
      int[] dims =
          field.size() > 2
              ? dimensions(field.get(2)).stream().mapToInt(Math::toIntExact).toArray()
              : new int[0];
      if (IntStream.of(dims).reduce(1, Math::multiplyExact) < 1) {
        throw new DataException("the field '" + own + "' holds no values");
      }
      end =
          addMembers(
              name.isEmpty() ? own : name + "." + own, field.get(1), Shape.of(dims), end, members);
    }
    return end;
  }

  public long rows() {
    return shape.getFirst();
  }

  /// Returns the shape of one row.
  public Shape rowShape() {
    return Shape.of(shape.stream().skip(1).mapToInt(Math::toIntExact).toArray());
  }

  public int rowBytes() {
    return itemBytes * rowShape().size();
  }
}
