package dev.millrace.cli.data;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bytes.Content;
import dev.millrace.bytes.Encodings;
import dev.millrace.bytes.Frames;
import dev.millrace.cli.output.Terminal;
import dev.millrace.error.StorageException;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.paths.PathNames;
import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/// Finds the format of some files by their content, and the files among them that are not data.
final class FormatDetection {
  /// What people and tools keep in a folder beside their data.
  private static final Pattern NOTES =
      Pattern.compile(
          "(?i)(readme|licen[cs]e|notice|copying|changelog)(\\.txt|\\.rst)?|.*\\.(json|md|ya?ml|pbtxt|py|ipynb|html|pdf|sha256|md5)|.*labels\\.txt");

  private static final int SNIFFED_FILES = 32;

  /// How far to look for a sound record behind a damaged start: first a little, and then past a
  /// large record.
  private static final List<Integer> SEARCHED_BYTES = List.of(64 << 10, 16 << 20);

  private FormatDetection() {}

  private static boolean isNote(DataFile file) {
    return NOTES.matcher(file.name()).matches() || ImageFolder.hasImageName(file);
  }

  static List<DataFile> withoutNotes(List<DataFile> files, Terminal terminal) {
    List<DataFile> notes =
        files.stream().filter(file -> isNote(file) && !isTfRecord(file)).toList();
    if (notes.isEmpty() || notes.size() == files.size()) {
      return files;
    }
    terminal.message(
        "passed over " + notes.size() + " file(s) that are not data: " + PathNames.some(notes));
    return files.stream().filter(Predicate.not(Set.copyOf(notes)::contains)).toList();
  }

  private static boolean isTfRecord(DataFile file) {
    return Frames.startsWithHeader(head(file, Frames.HEADER));
  }

  static Format detect(List<DataFile> files) {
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

  private static byte[] head(DataFile file, int count) {
    try {
      return Content.head(file, count);
    } catch (IOException | StorageException _) {
      return new byte[0]; // Reading it says why, in its place.
    }
  }

  /// Returns what a file starts as, or empty if that cannot be told.
  private static Optional<Format> sniff(DataFile file) {
    byte[] head = head(file, 64);
    if (head.length == 0) {
      return Optional.empty();
    }
    if (Frames.startsWithHeader(head)) {
      return Optional.of(Format.TFRECORD);
    }
    if (Images.isImage(head) || ImageFolder.hasImageName(file)) {
      return Optional.of(Format.IMAGES);
    }
    return Optional.of(isDamagedTfRecord(file, head) ? Format.TFRECORD : Format.CSV);
  }

  /// A damaged first header can look like anything, UTF-16 included. A later record's header cannot
  /// be there by chance.
  private static boolean isDamagedTfRecord(DataFile file, byte[] head) {
    if (Frames.holdsHeader(head(file, SEARCHED_BYTES.getFirst()))) {
      return true;
    }
    byte[] rest = Arrays.copyOfRange(head, Math.min(head.length, Frames.HEADER), head.length);
    Charset encoding = Encodings.certain(head).orElse(ISO_8859_1);
    if (!Content.isBinary(new String(rest, encoding).getBytes(UTF_8))
        && !Content.isBinary(new String(head, encoding).getBytes(UTF_8))) {
      return false;
    }
    // The upper half of a record's length is zero, even if one of its bytes is damaged.
    boolean zeros =
        IntStream.range(0, Math.min(8, head.length)).filter(i -> head[i] == 0).count() > 1;
    return zeros
        || file.name().toLowerCase(Locale.ROOT).contains("record")
        || Frames.holdsHeader(head(file, SEARCHED_BYTES.getLast()));
  }
}
