package dev.millrace.image.format;

import static java.util.stream.Collectors.joining;

import dev.millrace.Dataset;
import dev.millrace.error.DataException;
import dev.millrace.format.ReadSettings;
import dev.millrace.image.ImageFolder;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;

/// The sizes and channels of a sample of images.
public record ImageSample(List<Shape> shapes) {
  private static final int SIZE = 64;

  /// Samples a folder evenly. An image that does not decode is left for whoever reads them all.
  public static ImageSample of(ImageFolder folder, ReadSettings settings) {
    long count = folder.files().cardinality().count().orElse(1);
    return of(
        folder
            .files()
            .shard((int) Math.ceilDiv(count, SIZE), 0)
            .map(file -> Row.of(ImageFolder.IMAGE, BytesTensor.scalar(file.read()))),
        "image",
        settings);
  }

  /// Samples the first rows.
  public static ImageSample of(Dataset<Row> rows, String feature, ReadSettings settings) {
    var failures = new ConcurrentLinkedQueue<DataException>();
    List<Shape> shapes =
        rows.take(SIZE)
            .map(ImageFormat.decoder(settings, feature).ownChannels())
            .map(row -> row.get(feature).shape())
            .skipErrors(SIZE, failures::add)
            .toList();
    if (shapes.isEmpty()) {
      throw failures.remove();
    }
    return new ImageSample(shapes);
  }

  public IntSummaryStatistics dimension(int axis) {
    return shapes.stream().mapToInt(shape -> shape.dim(axis)).summaryStatistics();
  }

  /// Returns the heights, widths and channels, such as `[28, 28..30, 1]`.
  @Override
  public String toString() {
    return IntStream.range(0, 3)
        .mapToObj(this::dimension)
        .map(range ->
            range.getMin() + (range.getMin() == range.getMax() ? "" : ".." + range.getMax()))
        .collect(joining(", ", "[", "]"));
  }
}
