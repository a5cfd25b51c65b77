package dev.millrace.engine;

import dev.millrace.error.Origin;
import dev.millrace.storage.DataFile;
import org.jspecify.annotations.Nullable;

/// The file, shared by its elements, that an element's record number and offset refer to.
///
/// @param file null for elements that were made in memory
public record Source(@Nullable DataFile file, Unit unit) {
  public static final Source MEMORY = new Source(null, Unit.RECORD);

  /// What an element's record number counts.
  public enum Unit {
    RECORD,
    LINE,
    FILE
  }

  public Origin origin(long record, long offset) {
    if (file == null) {
      return Origin.ofElement(record);
    }
    return switch (unit) {
      case RECORD -> Origin.ofRecord(file.path(), record, offset);
      case LINE -> Origin.ofLine(file.path(), record);
      case FILE -> Origin.ofFile(file.path());
    };
  }
}
