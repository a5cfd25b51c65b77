package dev.millrace.cli.training;

import static dev.millrace.tensor.Feature.floats;

import dev.millrace.Dataset;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.ImageSample;
import dev.millrace.cli.data.ImageSize;
import dev.millrace.image.ImageStep;
import dev.millrace.image.Images;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.tfrecord.Examples;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The plain pipeline that reads, parses, decodes, shuffles and batches some data, with no label
/// and no pass over it first.
public record UsualPipeline(Data data, int batchSize, @Nullable ImageSize imageSize) {
  private static final int IMAGE_BUFFER = 256;
  private static final int BUFFER = 10_000;

  public Dataset<? extends Batch<?>> build() {
    return switch (data.format()) {
      case CSV -> {
        Feature<?>[] columns =
            data.csv().schema(data.files()).stream()
                .map(column ->
                    column.dtype() == DType.BYTES
                        ? column.withDefault("")
                        : floats(column.name()).withDefault(Double.NaN))
                .toArray(Feature<?>[]::new);
        yield data.options()
            .csvLayout()
            .columns(columns)
            .read(data.files())
            .shuffle(BUFFER)
            .batch(batchSize);
      }
      case IMAGES ->
          data.images()
              .dataset()
              .map(decoder("image", ImageSample.of(data.images(), data.options())))
              .shuffleAll()
              .batch(batchSize);
      case TFRECORD -> records();
    };
  }

  private Dataset<? extends Batch<?>> records() {
    Dataset<byte[]> records = data.interleavedRecords();
    List<Row> sample =
        data.records().take(200).map(Examples::parse).skipErrors(200, _ -> {}).toList();
    var keys = new ArrayList<Feature<?>>();
    String image = null;
    for (String name : sample.stream().flatMap(row -> row.names().stream()).distinct().toList()) {
      List<Tensor> values = sample.stream().flatMap(row -> row.find(name).stream()).toList();
      if (!values.isEmpty()) {
        Tensor first = values.getFirst();
        boolean fixed =
            values.size() == sample.size()
                && values.stream().allMatch(value -> value.size() == first.size());
        keys.add(
            fixed
                ? Feature.of(name, first.dtype(), first.size())
                : Feature.of(name, first.dtype()).variableLength().orEmpty());
        if (image == null
            && fixed
            && first instanceof BytesTensor strings
            && first.size() == 1
            && Images.isImage(strings.get(0))) {
          image = name;
        }
      }
    }
    if (keys.isEmpty()) {
      return records.shuffle(IMAGE_BUFFER).batch(batchSize);
    }
    Dataset<Row> rows = records.map(Examples.parser(keys));
    return image == null
        ? rows.shuffle(BUFFER).batch(batchSize)
        : rows.map(decoder(image, ImageSample.of(rows, image, data.options())))
            .shuffle(IMAGE_BUFFER)
            .batch(batchSize);
  }

  private ImageStep decoder(String feature, ImageSample sample) {
    return Problem.decoder(
        data,
        feature,
        Problem.shapeFor(
            sample, new Problem.Choices(null, Target.Task.AUTO, List.of(), imageSize)));
  }
}
