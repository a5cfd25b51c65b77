package dev.millrace.format.index;

import dev.millrace.error.DataException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.paths.PathNames;
import dev.millrace.stored.Envelope;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/// Something that was found out by reading files, such as their rows or their types. It is kept
/// with the indexes, so that other ranks and later runs need not read them again.
///
/// It is only a cache: one that is damaged, or is of other versions of the files, is found out
/// again.
///
/// @param question says what was asked, with every setting that decides the answer
/// @param isTrifling whether the reading is so quick that nothing is kept of it
public record Finding(String question, List<DataFile> files, boolean isTrifling) {
  private static final Envelope FORMAT = new Envelope(1, "MILLRACE-FINDING", "a finding");

  /// A sample of less than this is read again sooner than its result is looked up.
  private static final long SMALL_BYTES = 1 << 20;

  /// The name leaves the versions out, so that a new copy of a file replaces the old one's finding.
  private DataFile stored() {
    return IndexFolder.current()
        .resolve(
            Indexer.hash(
                    question,
                    files.stream()
                        .map(file -> PathNames.absolute(file.path()) + file.stat().size())
                        .toList())
                + ".millrace-finding");
  }

  private String stamp() {
    return Indexer.hash(
            files.stream().map(file -> List.of(file.stat().size(), file.stat().version())).toList())
        .toString();
  }

  /// What a finding's file holds.
  ///
  /// @param stamp identifies the versions of the files that were read
  public record Content(String stamp, List<?> answer) {
    /// Reads the bytes of a file.
    ///
    /// @throws DataException if the bytes are damaged, or are from a later release
    public static Content parse(byte[] bytes) {
      return FORMAT.open(
          bytes,
          element ->
              new Content(
                  (String) ((List<?>) element).get(0), (List<?>) ((List<?>) element).get(1)));
    }
  }

  /// Returns the answer, if it has been kept.
  public Optional<List<?>> find() {
    try {
      return Optional.of(stored())
          .filter(DataFile::isFile)
          .map(file -> Content.parse(file.read()))
          .filter(content -> content.stamp.equals(stamp()))
          .map(Content::answer);
    } catch (DataException _) {
      return Optional.empty();
    }
  }

  /// Keeps an answer of text, numbers, tensors and lists of these.
  public void keep(List<?> answer) {
    IndexFolder.keep(stored(), out -> out.write(FORMAT.seal(List.of(stamp(), answer))));
  }

  /// Makes a finding that is kept unless the files are small.
  public Finding(String question, List<DataFile> files) {
    this(question, files, files.stream().mapToLong(file -> file.stat().size()).sum() < SMALL_BYTES);
  }

  /// Returns the answer that was kept, or else finds it out and keeps it.
  public List<?> orElse(Supplier<List<?>> reading) {
    return isTrifling()
        ? reading.get()
        : find()
            .orElseGet(() -> {
              List<?> answer = reading.get();
              keep(answer);
              return answer;
            });
  }
}
