package dev.millrace.tensor;

import java.util.List;

/// A column whose rows are given by number, as rows of other columns: Arrow's dictionary layout,
/// with any number of dictionaries. A shuffle then moves four bytes for each row, whatever it
/// holds.
///
/// A null is a row of a dictionary that is null.
///
/// @param codes for each row, its dictionary's number in the high bits, and its row there in the
///   lowest `rowBits`
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record CodedColumn(List<Column> dictionaries, int[] codes, int rowBits)
    implements ColumnView {
  /// Returns the column whose row `i` is row `codes[i]` of `dictionary`.
  public static CodedColumn of(Column dictionary, int[] codes) {
    return new CodedColumn(List.of(dictionary), codes, Integer.SIZE - 1);
  }

  @Override
  public ColumnType type() {
    return dictionaries.getFirst().type;
  }

  @Override
  public int length() {
    return codes.length;
  }

  /// Counts no more of the dictionaries than so many rows may use, since other batches share them.
  @Override
  public long bytes() {
    long bytes = 0;
    long rows = 0;
    for (Column dictionary : dictionaries) {
      bytes += dictionary.bytes();
      rows += dictionary.length;
    }
    return (long) Integer.BYTES * codes.length
        + (rows <= codes.length ? bytes : bytes / rows * codes.length);
  }

  @Override
  public Column plain() {
    var sources = new int[codes.length];
    var rows = new int[codes.length];
    locate(0, codes.length, 0, sources, rows, 0);
    return new Gather(sources, rows, null, codes.length).from(dictionaries.toArray(new Column[0]));
  }

  /// Writes where `count` rows are, from `at`. The dictionaries are numbered from `firstSource`.
  void locate(int from, int count, int firstSource, int[] sources, int[] rows, int at) {
    int mask = (1 << rowBits) - 1;
    for (int i = 0; i < count; i++) {
      sources[at + i] = firstSource + (codes[from + i] >>> rowBits);
      rows[at + i] = codes[from + i] & mask;
    }
  }
}
