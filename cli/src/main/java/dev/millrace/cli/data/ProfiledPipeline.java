package dev.millrace.cli.data;

import dev.millrace.Dataset;
import dev.millrace.auto.infer.ImageInput;
import dev.millrace.format.FileSet;
import dev.millrace.format.ImageSize;
import dev.millrace.format.table.DataSource;
import dev.millrace.format.table.RecordTable;
import dev.millrace.format.tfrecord.TfRecordTable;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.image.format.ImageSample;
import dev.millrace.image.format.ImageTable;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.columns.Weight;
import dev.millrace.loader.plan.Epochs;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.Shape;
import dev.millrace.tfrecord.Examples;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The loader's pipeline for all the columns of some data, with images decoded as `train` does.
public final class ProfiledPipeline {
  private static final int SAMPLE = 16;

  private ProfiledPipeline() {}

  /// Returns one epoch's batches. With no `imageSize`, one is chosen from the images.
  public static Dataset<Batch<Row>> of(
      DataSource given, int batchSize, @Nullable ImageSize imageSize, @Nullable String balance) {
    DataSource data =
        given.table() instanceof TfRecordTable records && !holdsExamples(records)
            ? new DataSource(given.fileSet(), new Payloads(given.fileSet(), records))
            : given;
    // With the columns named and their types exact, a late column or a late null stops nothing.
    var options = new LoadOptions();
    options.sources = List.of(new LoadOptions.Weighted(data.paths(), Weight.of(1)));
    options.batchSize = batchSize;
    options.columns = data.table().schema().names();
    options.exact = true;
    options.balance = balance;
    options.image = imageColumn(data).map(name -> decoding(data, name, imageSize)).orElse(null);
    return new Epochs(options, List.of(data)).batches();
  }

  private static boolean holdsExamples(TfRecordTable records) {
    return records
        .recordDataset()
        .take(SAMPLE)
        .map(Examples::parse)
        .skipErrors(SAMPLE, _ -> {})
        .toList()
        .stream()
        .anyMatch(row -> !row.names().isEmpty());
  }

  private static Optional<String> imageColumn(DataSource data) {
    if (data.table() instanceof ImageTable) {
      return Optional.of(ImageFolder.IMAGE.name());
    }
    List<Field> binary =
        data.table().schema().flattened().fields().stream()
            .filter(field -> field.type().kind() == Kind.BINARY)
            .toList();
    List<RecordBatch> rows = binary.isEmpty() ? List.of() : data.sample(new Schema(binary));
    return IntStream.range(0, binary.size())
        .filter(c ->
            rows.stream()
                .anyMatch(
                    row -> row.column(c).get(0) instanceof byte[] bytes && Images.isImage(bytes)))
        .mapToObj(c -> binary.get(c).name())
        .findFirst();
  }

  private static LoadOptions.Decoding decoding(
      DataSource data, String column, @Nullable ImageSize size) {
    ImageSample sample =
        data.table() instanceof ImageTable images
            ? ImageSample.of(images.folder(), data.settings())
            : ImageSample.of(data.read(List.of(Feature.bytes(column))), column, data.settings());
    Shape shape = ImageInput.shapeFor(sample, size);
    return new LoadOptions.Decoding(column, name -> ImageInput.decoder(data, name, shape));
  }

  /// Records that are no `Example`s, as one column of bytes.
  private static final class Payloads extends RecordTable<byte[]> {
    private static final Schema SCHEMA = Schema.of(List.of(Feature.bytes("payload")));

    private final TfRecordTable stored;

    Payloads(FileSet files, TfRecordTable stored) {
      super(files);
      this.stored = stored;
    }

    @Override
    public Schema schema() {
      return SCHEMA;
    }

    @Override
    protected Scan<byte[]> newScan(Schema columns) {
      return columns.fields().isEmpty()
          ? stored.scan(columns)
          : new Scan<byte[]>(stored.records(), "payloads", Payloads::batchOf);
    }

    private static RecordBatch batchOf(List<? extends byte[]> payloads) {
      ColumnBuilder[] columns = RecordBatch.builders(SCHEMA, payloads.size());
      for (int row = 0; row < payloads.size(); row++) {
        columns[0].setBytes(row, payloads.get(row), 0, payloads.get(row).length);
      }
      return RecordBatch.of(SCHEMA, payloads.size(), columns);
    }
  }
}
