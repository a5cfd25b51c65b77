package dev.millrace.tfrecord;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bytes.Frames;
import dev.millrace.columns.Columns;
import dev.millrace.columns.Identifiers;
import dev.millrace.error.DataException;
import dev.millrace.operator.RowStep;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Parses Examples straight into a batch's arrays.
///
/// Its fast path knows only the encoding that protobuf's own writers give. At anything else, and at
/// any fault, it gives up, and [Messages] decodes the record in full or says what is wrong.
final class CompiledParser implements ExampleParser, RowStep<byte[]> {
  private static final int FIRST = 0x0a;
  private static final int SECOND = 0x12;
  private static final int THIRD = 0x1a;
  private static final int SKELETONS = 32;

  /// Learning a skeleton costs many walks, so it is tried on about one miss in this many.
  private static final int MISSES_PER_LESSON = 1024;

  private static final ValueLayout FLOAT =
      ValueLayout.JAVA_FLOAT_UNALIGNED.withOrder(LITTLE_ENDIAN);

  private final Feature<?>[] keys;
  private final byte[][] names;
  private final int[] sizes;

  /// Whether a column is of fixed shape and of a type that an Example holds as it is.
  private final boolean[] plain;

  /// An open-addressed table from a name's hash to its column plus one.
  private final int[] table;

  /// Layouts that have been seen, by the low bits of their length, or none unless all the columns
  /// are numbers of fixed shape. Threads race on it harmlessly, since a skeleton's fields are
  /// final.
  private final @Nullable Skeleton[] skeletons;

  CompiledParser(List<? extends Feature<?>> features) {
    keys = Conform.distinct(features);
    names = Arrays.stream(keys).map(key -> key.name().getBytes(UTF_8)).toArray(byte[][]::new);
    sizes = Arrays.stream(keys).mapToInt(key -> key.shape().size()).toArray();
    plain = new boolean[keys.length];
    table = new int[Integer.highestOneBit(keys.length) * 8];
    for (int c = 0; c < keys.length; c++) {
      plain[c] =
          !keys[c].isVariableLength()
              && EnumSet.of(DType.FLOAT32, DType.INT64, DType.BYTES).contains(keys[c].dtype());
      int slot = hash(names[c], 0, names[c].length);
      while (table[slot & (table.length - 1)] != 0) {
        slot++;
      }
      table[slot & (table.length - 1)] = c + 1;
    }
    boolean numbers =
        IntStream.range(0, keys.length)
            .allMatch(c -> plain[c] && sizes[c] > 0 && keys[c].dtype() != DType.BYTES);
    skeletons = new Skeleton[numbers ? SKELETONS : 0];
  }

  @Override
  public String id() {
    return "parse Example";
  }

  @Override
  public String fingerprint() {
    return Identifiers.of(keys);
  }

  @Override
  public Row apply(byte[] record) {
    var columns = new Columns(keys, 1);
    write(record, 0, columns, 0);
    return columns.toRow();
  }

  @Override
  public Batch<Row> parseBatch(List<byte[]> records) {
    var columns = new Columns(keys, records.size());
    int row = 0;
    for (byte[] record : records) {
      try {
        write(record, 0, columns, row++);
      } catch (DataException e) {
        throw new DataException(
            "in row " + (row - 1) + " of the batch that starts here, " + e.problem(),
            null,
            null,
            e);
      }
    }
    return columns.toBatch();
  }

  @Override
  public Feature<?>[] schema(byte[] record) {
    return keys;
  }

  @Override
  public void write(byte[] record, long key, Columns columns, int row) {
    Skeleton known = skeletons.length == 0 ? null : skeletons[record.length % SKELETONS];
    if (known == null || !known.matches(record) || !writeAt(known, record, columns, row)) {
      walk(record, columns, row);
    }
  }

  private boolean writeAt(Skeleton known, byte[] record, Columns columns, int row) {
    boolean fits = true;
    for (int c = 0; c < sizes.length; c++) {
      fits &= writeRun(record, known.starts[c], known.ends[c], columns.array(c), row, sizes[c]);
    }
    return fits;
  }

  /// Notes the layout of a record that [#writeCanonical] has accepted, if it has every column.
  private void learn(byte[] bytes) {
    var values = new BitSet();
    var starts = new int[keys.length];
    var ends = new int[keys.length];
    for (int at = start(field(bytes, 0, bytes.length, FIRST)); at < bytes.length; ) {
      long entry = field(bytes, at, bytes.length, FIRST);
      at = end(entry);
      long name = field(bytes, start(entry), at, FIRST);
      int from = start(field(bytes, end(name), at, SECOND));
      int c = column(bytes, start(name), end(name));
      if (c >= 0) {
        from = start(field(bytes, start(field(bytes, from, at, bytes[from])), at, FIRST));
        starts[c] = from;
        ends[c] = at;
      }
      values.set(from, at);
    }
    if (Arrays.stream(ends).allMatch(end -> end > 0)) {
      skeletons[bytes.length % SKELETONS] = new Skeleton(bytes, values, starts, ends);
    }
  }

  private void walk(byte[] record, Columns columns, int row) {
    if (writeCanonical(record, columns, row)) {
      if (skeletons.length > 0 && ThreadLocalRandom.current().nextInt(MISSES_PER_LESSON) == 0) {
        learn(record);
      }
    } else {
      var message = new Messages(record);
      if (!message.lists.isEmpty()) {
        throw new DataException(
            "the record is a SequenceExample with the context "
                + message.features.keySet()
                + " and the feature lists "
                + message.lists.keySet()
                + "; parse it with Examples.sequenceParser");
      }
      for (int c = 0; c < keys.length; c++) {
        columns.put(row, c, Conform.feature(message, keys[c]));
      }
    }
  }

  private boolean writeCanonical(byte[] bytes, Columns columns, int row) {
    int end = bytes.length;
    long field = field(bytes, 0, end, FIRST);
    if (end(field) != end) {
      return false;
    }
    long seen = 0;
    BitSet seenBeyond = keys.length > Long.SIZE ? new BitSet() : null;
    for (int at = start(field); at < end; ) {
      long entry = field(bytes, at, end, FIRST);
      at = end(entry);
      long name = at < 0 ? -1 : field(bytes, start(entry), at, FIRST);
      long value = name < 0 ? -1 : field(bytes, end(name), at, SECOND);
      if (value < 0 || end(value) != at) {
        return false;
      }
      int c = column(bytes, start(name), end(name));
      if (c >= 0) {
        if (!writeFeature(bytes, start(value), at, c, columns, row)) {
          return false;
        }
        if (c < Long.SIZE || seenBeyond == null) {
          seen |= 1L << c;
        } else {
          seenBeyond.set(c);
        }
      }
    }
    return Long.bitCount(seen) == keys.length || writeDefaults(seen, seenBeyond, columns, row);
  }

  private boolean writeDefaults(long seen, @Nullable BitSet seenBeyond, Columns columns, int row) {
    for (int c = 0; c < keys.length; c++) {
      if ((c < Long.SIZE || seenBeyond == null) ? ((seen >>> c) & 1) == 0 : !seenBeyond.get(c)) {
        Tensor fallback = keys[c].defaultValue().orElse(null);
        if (fallback == null) {
          return false;
        }
        columns.put(row, c, fallback);
      }
    }
    return true;
  }

  private boolean writeFeature(byte[] bytes, int from, int end, int c, Columns columns, int row) {
    if (!plain[c]) {
      try {
        Tensor values = Messages.feature(List.of(new Wire(bytes, from, end)));
        if (values != null) {
          columns.put(row, c, Conform.to(keys[c], values));
        }
        return values != null;
      } catch (DataException _) {
        return false; // A later entry of the same name may be the one that counts.
      }
    }
    Object array = columns.array(c);
    int size = sizes[c];
    long list =
        field(
            bytes,
            from,
            end,
            array instanceof float[] ? SECOND : array instanceof long[] ? THIRD : FIRST);
    if (end(list) != end) {
      return false;
    }
    if (array instanceof byte[][] strings) {
      return writeStrings(bytes, start(list), end, strings, row * size, size);
    }
    long run = field(bytes, start(list), end, FIRST);
    if (end(run) != end) {
      return false;
    }
    return writeRun(bytes, start(run), end, array, row, size);
  }

  private static boolean writeRun(
      byte[] bytes, int from, int end, Object array, int row, int size) {
    return array instanceof float[] floats
        ? writeFloats(bytes, from, end, floats, row * size, size)
        : writeLongs(bytes, from, end, (long[]) array, row * size, size);
  }

  private static boolean writeFloats(
      byte[] bytes, int from, int end, float[] into, int first, int count) {
    if (end - from != 4L * count) {
      return false;
    }
    MemorySegment.copy(MemorySegment.ofArray(bytes), FLOAT, from, into, first, count);
    return true;
  }

  private static boolean writeLongs(
      byte[] bytes, int from, int end, long[] into, int first, int count) {
    int at = from;
    for (int i = 0; i < count; i++) {
      long value = 0;
      byte next = -1;
      for (int shift = 0; next < 0; shift += 7) {
        if (at == end || shift > 63) {
          return false;
        }
        next = bytes[at++];
        value |= (next & 0x7fL) << shift;
      }
      into[first + i] = value;
    }
    return at == end;
  }

  private static boolean writeStrings(
      byte[] bytes, int from, int end, byte[][] into, int first, int count) {
    int at = from;
    for (int i = 0; i < count; i++) {
      long string = field(bytes, at, end, FIRST);
      if (string < 0) {
        return false;
      }
      at = end(string);
      into[first + i] = Arrays.copyOfRange(bytes, start(string), at);
    }
    return at == end;
  }

  /// Returns the start and the end of the content of the field at `at`, packed into one long, or -1
  /// if no whole length-delimited field with this tag is there.
  private static long field(byte[] bytes, int at, int limit, int tag) {
    if (limit - at < 2 || bytes[at] != tag) {
      return -1;
    }
    int from = at + 2;
    long length = bytes[at + 1];
    if (length < 0) {
      length &= 0x7f;
      byte next = -1;
      for (int shift = 7; next < 0; shift += 7) {
        if (from == limit || shift > 28) {
          return -1;
        }
        next = bytes[from++];
        length |= (next & 0x7fL) << shift;
      }
    }
    return length > limit - from ? -1 : ((long) from << 32) | (from + length);
  }

  private static int start(long field) {
    return (int) (field >> 32);
  }

  private static int end(long field) {
    return (int) field;
  }

  private int column(byte[] bytes, int from, int to) {
    for (int slot = hash(bytes, from, to); ; slot++) {
      int c = table[slot & (table.length - 1)] - 1;
      if (c < 0 || isNamed(names[c], bytes, from, to)) {
        return c;
      }
    }
  }

  /// Compares four bytes at a time, which beats `Arrays.equals` on names as short as these are.
  private static boolean isNamed(byte[] name, byte[] bytes, int from, int to) {
    int length = name.length;
    if (length != to - from || length < 4) {
      return Arrays.equals(name, 0, length, bytes, from, to);
    }
    int differences = Frames.intAt(name, length - 4) ^ Frames.intAt(bytes, to - 4);
    for (int i = 0; i + 4 < length; i += 4) {
      differences |= Frames.intAt(name, i) ^ Frames.intAt(bytes, from + i);
    }
    return differences == 0;
  }

  /// Hashes the length, the first byte and the last four, where numbered names differ.
  private static int hash(byte[] bytes, int from, int to) {
    int length = to - from;
    int ends =
        length >= 4
            ? Frames.intAt(bytes, to - 4) + bytes[from]
            : length == 0 ? 0 : bytes[from] + 31 * bytes[to - 1] + 961 * bytes[from + length / 2];
    return ((ends + length) * 0x9e3779b1) >>> 14;
  }
}
