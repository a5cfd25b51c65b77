package dev.millrace.tfrecord;

import dev.millrace.columns.Columns;
import dev.millrace.columns.Identifiers;
import dev.millrace.columns.RowLayout;
import dev.millrace.error.DataException;
import dev.millrace.operator.RowStep;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import java.util.Arrays;
import java.util.List;

/// Parses Examples straight into a batch's arrays.
///
/// It walks over a record's entries once, in whatever order they come. An entry that is not asked
/// for is passed over, and a feature that is absent or has no kind takes its default. If the record
/// is not laid out as protobuf's writers do it, or has any fault, then [Messages] decodes it in
/// full or says what is wrong.
final class CompiledParser implements ExampleParser, RowStep<byte[]> {
  private final Feature<?>[] keys;
    private final RowLayout layout;
private final NameTable names;
  private final FeatureReader[] readers;

  CompiledParser(List<? extends Feature<?>> features) {
    keys = Conform.distinct(features);
        layout = new RowLayout(keys);
names = new NameTable(keys);
    readers = new FeatureReader[keys.length];
    Arrays.setAll(readers, c -> new FeatureReader(keys[c], c));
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
        Columns columns = layout.newRow();
    write(record, 0, columns, 0);
    return layout.toRow(columns, null);
  }

  @Override
  public Batch<Row> parseBatch(List<byte[]> records) {
    var columns = Columns.packingStrings(keys, records.size());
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
  public boolean hasOneSchema() {
    return true;
  }

  @Override
  public void write(byte[] record, long key, Columns columns, int row) {
    if (!walk(record, columns, row)) {
      decodeInFull(record, columns, row);
    }
  }

  private void decodeInFull(byte[] record, Columns columns, int row) {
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
      columns.put(columns.rowIn(c, row), c, Conform.feature(message, keys[c]));
    }
  }

  /// Writes every column of the row, or gives up and returns false.
  private boolean walk(byte[] bytes, Columns columns, int row) {
    int end = bytes.length;
    long entries = Field.at(bytes, 0, end, Field.FIRST);
    if (Field.end(entries) != end) {
      return false;
    }
    // A bit for each column that has been written.
    var written = new long[Math.ceilDiv(readers.length, Long.SIZE)];
    for (int at = Field.start(entries); at < end; ) {
      long entry = Field.at(bytes, at, end, Field.FIRST);
      at = Field.end(entry);
      long name = at < 0 ? -1 : Field.at(bytes, Field.start(entry), at, Field.FIRST);
      if (name < 0) {
        return false;
      }
      int c = names.find(bytes, Field.start(name), Field.end(name));
      if (c >= 0 && readers[c].writeShort(bytes, Field.end(name), at, columns, columns.rowIn(c, row))) {
        written[c >>> 6] |= 1L << c;
      } else if (!writeOther(bytes, Field.end(name), at, c, written, columns, row)) {
        return false;
      }
    }
    return writeDefaults(written, columns, row);
  }

  /// Reads the value of an entry, which is `bytes[from, to)`. `c` is -1 if it is not asked for.
  private boolean writeOther(
      byte[] bytes, int from, int to, int c, long[] written, Columns columns, int row) {
    long value = Field.at(bytes, from, to, Field.SECOND);
    if (from < to && Field.end(value) != to) {
      return false;
    }
    if (c < 0) {
      return true;
    }
    if (from == to || Field.start(value) == to) {
      written[c >>> 6] &= ~(1L << c); // It has no kind, and the last entry of a name counts.
      return true;
    }
    written[c >>> 6] |= 1L << c;
    return readers[c].write(bytes, Field.start(value), to, columns, columns.rowIn(c, row));
  }

  private boolean writeDefaults(long[] written, Columns columns, int row) {
    for (int word = 0; word < written.length; word++) {
      for (long absent = ~written[word]; absent != 0; absent &= absent - 1) {
        int c = word * Long.SIZE + Long.numberOfTrailingZeros(absent);
        if (c >= readers.length) {
          return true;
        }
        if (!readers[c].writeDefault(columns, columns.rowIn(c, row))) {
          return false;
        }
      }
    }
    return true;
  }
}
