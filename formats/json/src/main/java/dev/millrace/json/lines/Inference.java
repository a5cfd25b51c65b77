package dev.millrace.json.lines;

import com.fasterxml.jackson.core.JsonParser;
import dev.millrace.error.DamagedStreamException;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.records.RecordSplitter;
import dev.millrace.format.records.Records;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Field;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Infers the fields of JSON Lines files, and their types, from the start of each.
final class Inference {
  /// Unless a number of lines is asked for, so much text is sampled in all.
  private static final long SAMPLED_BYTES = 64 << 20;

  private static final int MOST_SAMPLED_FILES = 1000;

  private static final int MOST_FIELDS = 100_000;

  /// The outermost keys of each sampled file that has a valid line.
  final Map<DataFile, Set<String>> keysOfFiles = new LinkedHashMap<>();

  private Set<String> keysOfFile = new HashSet<>();
  private final Seen root = new Seen();
  private long lines;
  private long bytes;

  /// The bytes at which the keys are next counted.
  private long nextCount;

  /// Samples the files. It ignores bad lines, which a later reading reports.
  ///
  /// @param mostLines null to sample by size
  Inference(
      List<DataFile> files,
      Function<DataFile, RecordSplitter<Line>> splitters,
      @Nullable Long mostLines) {
    int count = Math.min(files.size(), MOST_SAMPLED_FILES);
    // Each file has a share by its size, so all of a small data set is seen.
    long[] sizes =
        IntStream.range(0, count)
            .mapToLong(i -> files.get((int) ((long) i * files.size() / count)).stat().size())
            .toArray();
    long total = Math.max(1, Arrays.stream(sizes).sum());
    for (int i = 0; i < count; i++) {
      double share = Math.max((double) sizes[i] / total, 1.0 / MOST_SAMPLED_FILES);
      long lineEnd =
          mostLines == null
              ? Long.MAX_VALUE
              : (long) (lines + Math.ceil((double) mostLines / count));
      long byteEnd = mostLines != null ? Long.MAX_VALUE : bytes + (long) (SAMPLED_BYTES * share);
      DataFile file = files.get((int) ((long) i * files.size() / count));
      sample(file, splitters.apply(file), () -> lines >= lineEnd || bytes >= byteEnd);
    }
  }

  private void sample(DataFile file, RecordSplitter<Line> splitter, BooleanSupplier enough) {
    keysOfFile = new HashSet<>();
    try (Records<Line> records = splitter.over(splitter.open(0), 0)) {
      records.drain(this::observe, () -> enough.getAsBoolean() || hasTooManyKeys());
    } catch (DamagedStreamException _) {
      // The reader reports this file in its place.
    } catch (IOException e) {
      throw StorageException.of(file.path(), "read", e);
    }
    if (!keysOfFile.isEmpty()) {
      keysOfFiles.put(file, keysOfFile);
    }
    if (root.size() > MOST_FIELDS) {
      throw new DataException(
          "there are over "
              + MOST_FIELDS
              + " different keys, too many to infer; name the fields to read",
          Origin.ofFile(file.path()),
          null,
          null);
    }
  }

  private void observe(Line line) {
    try {
      // What comes before the fault in a bad line must not count.
      var _ = line.parse(JsonParser::skipChildren);
      var _ =
          line.parse(json -> {
            root.addObject(json, keysOfFile::add);
            return true;
          });
    } catch (DataException _) {
      // The reader reports this line in its place.
    }
    lines++;
    bytes += line.payload().length;
  }

  List<Field> fields() {
    return root.fields();
  }

  private boolean hasTooManyKeys() {
    if (bytes < nextCount) {
      return false;
    }
    boolean tooMany = root.size() > MOST_FIELDS;
    nextCount = tooMany ? 0 : bytes + (1 << 20);
    return tooMany;
  }
}
