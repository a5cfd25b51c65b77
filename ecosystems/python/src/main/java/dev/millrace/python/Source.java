package dev.millrace.python;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.columns.Raw;
import dev.millrace.format.DataReader;
import dev.millrace.format.Formats;
import dev.millrace.format.Ordering;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.ShuffleKind;
import dev.millrace.format.WantedFeature;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.image.format.ImageData;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One of the paths that `load` was given, with what its first records show.
final class Source {
  private static final int SAMPLE_ROWS = 200;
  private static final long SAMPLE_BYTES = 4 << 20;

  /// The memory that a record takes beside its values.
  private static final int RECORD_OVERHEAD = 100;

  final DataReader data;

  /// The files, if each is one image.
  private final @Nullable ImageFolder images;

  private final List<Row> sample = new ArrayList<>();
  private long sampleBytes;

  Source(List<String> paths, ReadSettings settings) {
    data = Formats.open(paths, settings);
    images = data instanceof ImageData files ? files.folder() : null;
    if (images == null) {
      try (DatasetIterator<Row> rows =
          data.rows().take(SAMPLE_ROWS).skipErrors(SAMPLE_ROWS, _ -> {}).iterator()) {
        while (sampleBytes < SAMPLE_BYTES && rows.hasNext()) {
          sample.add(rows.next());
          sampleBytes += bytesOf(sample.getLast());
        }
      }
    }
  }

  /// The size decides the shuffle, so it depends on the values alone, and not on the JVM.
  private static long bytesOf(Row row) {
    return Stream.of(Raw.values(row))
        .filter(Objects::nonNull)
        .mapToLong(value ->
            value instanceof BytesTensor strings
                ? strings.toList().stream().mapToLong(string -> 4L + string.length).sum()
                : 4L * value.size())
        .sum();
  }

  private Stream<Tensor> sampleOf(String name) {
    return sample.stream().flatMap(row -> row.find(name).stream());
  }

  /// Returns the columns, of which lists have a variable length.
  List<Feature<?>> columns() {
    if (images != null) {
      return data.classes().isEmpty()
          ? List.of(ImageFolder.IMAGE)
          : List.of(ImageFolder.IMAGE, ImageFolder.LABEL);
    }
    Set<String> lists = new HashSet<>();
    sample.forEach(row -> {
      Tensor[] values = Raw.values(row);
      IntStream.range(0, values.length)
          .filter(c -> values[c] != null && values[c].size() > 1)
          .forEach(c -> lists.add(Raw.keys(row)[c].name()));
    });
    return data.schema().stream()
        .<Feature<?>>map(column -> lists.contains(column.name()) ? column.variableLength() : column)
        .toList();
  }

  boolean holdsImages(String name) {
    return images != null
        ? name.equals(ImageFolder.IMAGE.name())
        : sampleOf(name)
            .anyMatch(value ->
                value instanceof BytesTensor strings
                    && strings.size() == 1
                    && Images.isImage(strings.toList().getFirst()));
  }

  /// Returns rows that have at least `columns`, in the best shuffle that the data allows or in
  /// their stored order.
  Dataset<Row> rows(List<Feature<?>> columns, boolean shuffled, Holdout holdout) {
    if (images != null) {
      return holdout
          .select(shuffled ? images.files().globalShuffle() : images.files())
          .map(images.reader());
    }
    var ordering =
        new Ordering(
            shuffled ? data.bestShuffle() : ShuffleKind.NONE,
            Long.MAX_VALUE,
            RECORD_OVERHEAD + sampleBytes / Math.max(1, sample.size()));
    return holdout.select(
        data.trainingRows(
            columns.stream()
                .map(column ->
                    new WantedFeature(
                        column.name(), column.dtype(), 1, false, WantedFeature.Role.AS_STORED))
                .toList(),
            ordering));
  }

  /// Counts the records without parsing them.
  long count() {
    return data.knownCount()
        .orElseGet(() ->
            (data.records().isIndexable() ? data.records().indexed() : data.records())
                .cardinality()
                .count()
                .orElseGet(data.records()::count));
  }

  /// Which side of a validation split is read. A `share` of 0 holds nothing out.
  record Holdout(double share, boolean validation) {
    /// The split does not follow the seed, so that no row moves to the other side when that
    /// changes.
    <T> Dataset<T> select(Dataset<T> rows) {
      return share == 0
          ? rows
          : validation ? rows.split(share, 0).validation() : rows.split(share, 0).train();
    }
  }
}
