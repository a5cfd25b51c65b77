package dev.millrace.format.npy;

import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RandomReader;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import dev.millrace.tensor.Shape;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/// One file, whose rows are the slices along its first dimension.
record NpyArray(DataFile file, NpyHeader header) {
  private static final int MOST_BYTES = Integer.MAX_VALUE - Long.SIZE;

  /// Returns a column for each member. One with no name of its own is called `name`.
  List<Field> fields(String name) {
    return header.members().stream()
        .map(member ->
            Field.of(
                member.name().isEmpty() ? name : member.name(),
                member.type().inColumns().inShape(member.shape()).inShape(header.rowShape()),
                member.type().unit().isEmpty() ? Nulls.NEVER : Nulls.SOME))
        .toList();
  }

  /// Returns the bytes of some rows, end to end and in C order.
  byte[] read(long[] rows) {
    int size = header.rowBytes();
    if ((long) size * rows.length > MOST_BYTES) {
      throw new DataException("these rows have over 2 GiB together");
    }
    var bytes = new byte[size * rows.length];
    try (RandomReader reader = file.openRandom()) {
      if (header.isFortran() && header.rowShape().size() > 1) {
        readAcross(reader, rows, bytes);
      } else {
        gather(reader, header.start(), size, rows, bytes);
      }
    } catch (IOException e) {
      throw StorageException.of(file.path(), "read", e);
    }
    return bytes;
  }

  /// Neighbouring rows are one range.
  private static void gather(RandomReader reader, long start, int size, long[] rows, byte[] into)
      throws IOException {
    var offsets = new long[rows.length];
    var lengths = new int[rows.length];
    int ranges = 0;
    for (int i = 0; i < rows.length; i++) {
      if (i == 0 || rows[i] != rows[i - 1] + 1) {
        offsets[ranges++] = start + rows[i] * size;
      }
      lengths[ranges - 1] += size;
    }
    reader.gather(Arrays.copyOf(offsets, ranges), Arrays.copyOf(lengths, ranges), into);
  }

  /// In Fortran order, each place in a row has a run of its own in the file, and the first axis
  /// moves fastest.
  private void readAcross(RandomReader reader, long[] rows, byte[] into) throws IOException {
    int[] dims = header.rowShape().toArray();
    int places = header.rowShape().size();
    int item = header.itemBytes();
    var run = new byte[item * rows.length];
    for (int stored = 0; stored < places; stored++) {
      int place = 0;
      for (int axis = 0, rest = stored; axis < dims.length; rest /= dims[axis++]) {
        place = place * dims[axis] + rest % dims[axis];
      }
      gather(reader, header.start() + stored * header.rows() * item, item, rows, run);
      for (int row = 0; row < rows.length; row++) {
        System.arraycopy(run, row * item, into, (row * places + place) * item, item);
      }
    }
  }

  /// Returns one member of the rows that [#read] gave.
  Column decode(int number, byte[] rows) {
    NpyHeader.Member member = header.members().get(number);
    int size = member.type().bytes() * member.shape().size();
    int items = rows.length / header.itemBytes();
    byte[] own = size == header.itemBytes() ? rows : new byte[items * size];
    for (int item = 0; size != header.itemBytes() && item < items; item++) {
      System.arraycopy(rows, item * header.itemBytes() + member.offset(), own, item * size, size);
    }
    return inLists(inLists(member.type().decode(own), member.shape()), header.rowShape());
  }

  private static Column inLists(Column values, Shape shape) {
    Column column = values;
    for (int axis = shape.rank() - 1; axis >= 0; axis--) {
      column =
          Column.nested(
              column.type().inShape(Shape.of(shape.dim(axis))),
              column.length() / shape.dim(axis),
              List.of(column));
    }
    return column;
  }
}
