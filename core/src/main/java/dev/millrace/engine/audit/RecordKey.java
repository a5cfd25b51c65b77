package dev.millrace.engine.audit;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Source;
import dev.millrace.error.Origin;
import java.util.OptionalLong;

/// Identifies a record for an audit: a group, such as a file, and a number within it.
///
/// @param group a [Source], or a [Children] for elements that were made in memory
record RecordKey(Object group, long number) {
  /// Up to this index, the children of all records are grouped by their index. That takes one bit
  /// for each child when every record has only a few.
  private static final int FEW_CHILDREN = 64;

  /// Elements that `maker` made from records of the group `parent`. Either `index` or
  /// `parentNumber` is the same for all of them. The other is -1, and is given by the key's number.
  private record Children(Object parent, int maker, long index, long parentNumber) {}

  static RecordKey of(Chunk<?> chunk, int index) {
    return chunk.source(index).auditKey() instanceof RecordKey key
        ? key
        : new RecordKey(chunk.source(index), chunk.record(index));
  }

  /// Returns the key of element `index` of those that `maker` made from this record.
  RecordKey child(int maker, long index) {
    return index < FEW_CHILDREN
        ? new RecordKey(new Children(group, maker, index, -1), number)
        : new RecordKey(new Children(group, maker, -1, number), index);
  }

  /// Returns the place of the record that this one is, or was made from.
  Origin origin() {
    if (group instanceof Children children) {
      return new RecordKey(
              children.parent, children.parentNumber < 0 ? number : children.parentNumber)
          .origin();
    }
    Origin at = ((Source) group).origin(number, 0);
    return new Origin(at.file(), at.record(), at.line(), OptionalLong.empty());
  }
}
