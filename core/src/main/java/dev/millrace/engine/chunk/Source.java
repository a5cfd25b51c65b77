package dev.millrace.engine.chunk;

import dev.millrace.error.Origin;
import dev.millrace.storage.DataFile;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// The file that an element's record number and offset refer to. The elements of one file share it.
///
/// @param file null for elements that were made in memory
/// @param holdsOneRecord says whether the file has just one record. It may have to read the file.
/// @param auditKey null, unless an audit needs to tell this element from others of the same record
public record Source(
    @Nullable DataFile file, Unit unit, BooleanSupplier holdsOneRecord, @Nullable Object auditKey) {
  public static final Source MEMORY = new Source(null, Unit.RECORD);

  /// What an element's record number counts.
  public enum Unit {
    RECORD,
    LINE,
    /// Like a record, but with no offset.
    ROW,
    FILE
  }

  public Origin origin(long record, long offset) {
    if (file == null) {
      return Origin.ofElement(record);
    }
    return switch (unit) {
      case RECORD -> Origin.ofRecord(file.path(), record, offset);
      case LINE -> Origin.ofLine(file.path(), record);
      case ROW -> Origin.ofRow(file.path(), record);
      case FILE -> Origin.ofFile(file.path());
    };
  }

  /// Two readings of one file are the same source.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Source source
        && Objects.equals(file, source.file)
        && unit == source.unit
        && Objects.equals(auditKey, source.auditKey);
  }

  @Override
  public int hashCode() {
    return 31 * Objects.hashCode(file) + Objects.hashCode(auditKey);
  }

  public Source(@Nullable DataFile file, Unit unit, BooleanSupplier holdsOneRecord) {
    this(file, unit, holdsOneRecord, null);
  }

  /// Makes a source whose records cannot be counted.
  public Source(@Nullable DataFile file, Unit unit) {
    this(file, unit, () -> unit == Unit.FILE);
  }
}
