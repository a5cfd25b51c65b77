package dev.millrace.cli.data;

import static dev.millrace.Parallelism.AUTOTUNE;
import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.bytes.Content;
import dev.millrace.bytes.Encodings;
import dev.millrace.bytes.Frames;
import dev.millrace.cli.output.Terminal;
import dev.millrace.csv.CsvReader;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.storage.DataFile;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The files that paths on the command line stand for, and their format.
///
/// @param folder the listing of images, and null for other formats
public record Data(
    List<String> paths,
    List<DataFile> files,
    Format format,
    ReadOptions options,
    @Nullable ImageFolder folder) {
  /// What people and tools keep in a folder beside their data.
  private static final Pattern NOTES =
      Pattern.compile(
          "(?i)(readme|licen[cs]e|notice|copying|changelog)(\\.txt|\\.rst)?|.*\\.(json|md|ya?ml|pbtxt|py|ipynb|html|pdf|sha256|md5)|.*labels\\.txt");

  private static final int SNIFFED_FILES = 32;

  public static Data open(List<String> paths, ReadOptions options, Terminal terminal) {
    options.check();
    if (paths.contains("")) {
      throw new UsageException("a path is empty");
    }
    var all = new ArrayList<DataFile>();
    Format format = null;
    for (String path : paths) {
      List<DataFile> listed = DataFile.of(path).list();
      Format found = options.format != null ? options.format : detect(listed);
      if (format != null
          && found != format
          && listed.stream().anyMatch(file -> file.stat().size() > 0)) {
        throw new DataException(
            "this is "
                + found
                + ", but "
                + paths.getFirst()
                + " is "
                + format
                + "; give one format at a time",
            Origin.ofFile(path),
            null,
            null);
      }
      format = format != null ? format : found;
      all.addAll(
          listed.size() == 1 || found == Format.IMAGES ? listed : withoutNotes(listed, terminal));
    }
    ImageFolder folder =
        format == Format.IMAGES ? ImageFolder.of(paths.stream().map(DataFile::of).toList()) : null;
    List<DataFile> files =
        folder != null ? folder.files().toList() : all.stream().distinct().toList();
    return new Data(paths, files, requireNonNull(format), options, folder);
  }

  private static boolean isNote(DataFile file) {
    return NOTES.matcher(file.name()).matches() || ImageFolder.hasImageName(file);
  }

  private static List<DataFile> withoutNotes(List<DataFile> files, Terminal terminal) {
    List<DataFile> notes =
        files.stream()
            .filter(file -> isNote(file) && sniff(file).orElse(Format.CSV) != Format.TFRECORD)
            .toList();
    if (notes.isEmpty() || notes.size() == files.size()) {
      return files;
    }
    terminal.message(
        "passed over " + notes.size() + " file(s) that are not data, such as " + notes.getFirst());
    return files.stream().filter(Predicate.not(Set.copyOf(notes)::contains)).toList();
  }

  private static Format detect(List<DataFile> files) {
    long images = files.stream().filter(ImageFolder::hasImageName).count();
    List<DataFile> others = files.stream().filter(file -> !isNote(file)).toList();
    // Annotations often lie beside images, one for each.
    if (files.size() > 1
        && images > 0
        && (others.isEmpty() || (images > 1 && 3 * images >= others.size()))) {
      return Format.IMAGES;
    }
    List<Format> found =
        (others.isEmpty() ? files : others)
            .stream().flatMap(file -> sniff(file).stream()).limit(SNIFFED_FILES).toList();
    if (found.contains(Format.TFRECORD)) {
      return Format.TFRECORD;
    }
    if (images == files.size() && !found.contains(Format.CSV)) {
      return Format.IMAGES;
    }
    return !found.isEmpty()
        ? found.getFirst()
        : files.getFirst().name().matches("(?i).*\\.(csv|tsv|txt)(\\.gz)?")
            ? Format.CSV
            : Format.TFRECORD;
  }

  /// Returns what a file starts as, or empty if that cannot be told.
  private static Optional<Format> sniff(DataFile file) {
    byte[] head;
    try {
      head = Content.head(file, 64);
    } catch (IOException | StorageException _) {
      return Optional.empty(); // Reading it says why, in its place.
    }
    if (head.length == 0) {
      return Optional.empty();
    }
    if (Frames.startsWithHeader(head)) {
      return Optional.of(Format.TFRECORD);
    }
    // The upper half of a record's length is zero, even if one of its bytes is damaged.
    boolean binary =
        IntStream.range(0, Math.min(8, head.length)).filter(i -> head[i] == 0).count() > 1
            && Encodings.certain(head).isEmpty();
    return Optional.of(
        Images.isImage(head) || ImageFolder.hasImageName(file)
            ? Format.IMAGES
            : binary ? Format.TFRECORD : Format.CSV);
  }

  public long bytes() {
    return files.stream().mapToLong(file -> file.stat().size()).sum();
  }

  public Data withFiles(List<DataFile> others) {
    return new Data(paths, others, format, options, folder);
  }

  /// Returns the payloads of TFRecord files, in order.
  public Dataset<byte[]> records() {
    return options.maxRecordBytes == null
        ? TfRecords.read(files)
        : TfRecords.read(files, options.maxRecordBytes);
  }

  /// Returns the payloads of TFRecord files, interleaved, with a new order of files in each epoch.
  public Dataset<byte[]> interleavedRecords() {
    return Dataset.listFiles(files)
        .shuffleAll()
        .interleave(file -> withFiles(List.of(file)).records(), AUTOTUNE);
  }

  public CsvReader csv() {
    return options.csv(bytes());
  }

  public ImageFolder images() {
    return requireNonNull(folder, "the data is not images");
  }

  /// Returns an error about the data as a whole.
  public DataException failure(String problem) {
    return new DataException(problem, Origin.ofFile(String.join(", ", paths)), null, null);
  }
}
