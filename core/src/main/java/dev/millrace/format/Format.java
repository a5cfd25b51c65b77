package dev.millrace.format;

import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.Optional;

/// A file format. It recognises its files, and opens a [Table] on them.
///
/// Formats are found with `ServiceLoader`, so a jar on the class path can add one.
public interface Format {
  /// How well a file fits a format. Of the formats that fit a file, the one with the last of these
  /// wins.
  enum Match {
    NONE,
    /// The format can try any file that no other format wants, as CSV can.
    FALLBACK,
    /// The file's start is damaged, but its content shows the format.
    DAMAGED,
    /// The file's name or its first bytes suggest the format.
    LIKELY,
    /// The file starts with a signature that cannot be there by chance.
    CERTAIN
  }

  /// Returns the name that `--format` takes, in lower case. Run folders store it, so it must never
  /// change.
  String name();

  /// Says how well `file` fits.
  ///
  /// @param head the first 1 to 512 bytes of the file's content, after decompression
  Match match(DataFile file, byte[] head);

  /// Opens the files. It should read nothing yet.
  Table open(FileSet files);

  /// Returns whether a file has a name that is usual for this format. It decides only where every
  /// file is empty or unreadable.
  default boolean hasUsualName(DataFile file) {
    return false;
  }

  /// Returns whether each file is one record, as an image is. Such a format is known by its files'
  /// names, and picks its own files out of a folder. Where there are only a few of them beside
  /// other data, they are passed over.
  default boolean hasOneRecordPerFile() {
    return false;
  }

  /// Returns whether each column holds a file, and is named after that file's extension.
  default boolean hasFilesAsColumns() {
    return false;
  }

  /// Returns the names that the label usually has in this format, the likeliest first.
  default List<String> usualLabels() {
    return List.of("label");
  }

  /// Returns the files of a table that says by itself which they are, as a log does, or empty if
  /// `path` is no such table. It is asked before a folder is listed. It takes care of the
  /// selection's part and version, and may leave out files by its filter.
  default Optional<FileSet> list(String path, ReadSettings settings, Selection selection) {
    return Optional.empty();
  }
}
