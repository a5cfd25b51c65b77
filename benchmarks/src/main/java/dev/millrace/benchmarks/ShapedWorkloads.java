package dev.millrace.benchmarks;

import static dev.millrace.Parallelism.AUTOTUNE;
import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int64;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.Dataset;
import dev.millrace.csv.Csv;
import dev.millrace.image.Images;
import dev.millrace.json.JsonLines;
import dev.millrace.parquet.Parquet;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.text.TextLines;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.webdataset.WebDataset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// The workloads of `shaped_peer.py` and `torch_peer.py`, whose data has strings, gaps and lists.
/// They are in the plain form, and use only the public API.
final class ShapedWorkloads {
  static final Feature<LongTensor> IDS = int64("ids").variableLength();

  private static final List<Feature<?>> CLICKS =
      Stream.<Stream<? extends Feature<?>>>of(
              Stream.of(Workloads.LABEL),
              IntStream.range(0, 13).mapToObj(i -> floats("i" + i).withDefault(0)),
              IntStream.range(0, 26).mapToObj(i -> Feature.bytes("c" + i).withDefault("")))
          .<Feature<?>>flatMap(features -> features)
          .toList();

  private ShapedWorkloads() {}

  static Dataset<Batch<Row>> clicks(String folder) {
    return batches(Workloads.shards(folder).map(Examples.parser(CLICKS)));
  }

  static Dataset<Batch<Row>> clicksInCsv(String folder) {
    return batches(Csv.reader().columns(CLICKS.toArray(Feature<?>[]::new)).read(folder + "/*.csv"));
  }

  /// Changes one feature of each row in a user's lambda, after the parser.
  static Dataset<Batch<Row>> clicksWithLambda(String folder) {
    Feature<FloatTensor> count = floats("i0");
    return batches(
        Workloads.shards(folder)
            .map(Examples.parser(CLICKS))
            .map(row -> row.with(count, FloatTensor.scalar(row.get(count).get() / 30)), AUTOTUNE));
  }

  static Dataset<Batch<Row>> clicksShuffledGlobally(String folder) {
    return TfRecords.read(folder)
        .map(Examples.parser(CLICKS))
        .globalShuffle()
        .batch(1024)
        .prefetch();
  }

  private static Dataset<Batch<Row>> batches(Dataset<Row> rows) {
    return rows.shuffle(10_000).batch(1024).prefetch();
  }

  /// Returns a folder with the click log's shards as one file, which is written on first use.
  static String joined(String data, String name) {
    Path folder = Path.of(data, "derived", name + "-one-file");
    if (Files.isDirectory(folder)) {
      return folder.toString();
    }
    String shards = data + "/" + name;
    if (name.endsWith("csv")) {
      List<DataFile> files = DataFile.of(shards).list();
      Stream<String> lines =
          Stream.concat(
              TextLines.read(files.getFirst()).take(1).toList().stream(),
              files.stream().flatMap(file -> TextLines.read(file).skip(1).stream()));
      DataFile.of(folder + "/all.csv")
          .write(lines.collect(joining("\n", "", "\n")).getBytes(UTF_8));
    } else {
      TfRecords.write(TfRecords.read(shards), folder + "/all.tfrecord");
    }
    return folder.toString();
  }

  static Dataset<Batch<Row>> tokens(String data) {
    return Workloads.shards(data + "/tokens")
        .map(Examples.parser(IDS, Workloads.LABEL))
        .shuffle(10_000)
        .paddedBatch(64)
        .prefetch();
  }

  static Dataset<Batch<Row>> augment(String data) {
    return augmented(
        Workloads.shards(data + "/images").map(Examples.parser(Workloads.JPEG, Workloads.LABEL)),
        "image");
  }

  private static Dataset<Batch<Row>> augmented(Dataset<Row> rows, String jpeg) {
    return rows.map(
            Images.decoder(jpeg)
                .regionDecoding()
                .randomResizedCrop(224, 224)
                .randomFlip()
                .normalize(new double[] {123.7, 116.3, 103.5}, new double[] {58.4, 57.1, 57.4}))
        .shuffle(1000)
        .batch(32)
        .prefetch();
  }

  static Dataset<Batch<Row>> recordsInParquet(String folder, int batchSize) {
    return Parquet.read(folder, Workloads.FEATURES, Workloads.LABEL)
        .shuffle(10_000)
        .batch(batchSize)
        .prefetch();
  }

  static Dataset<Batch<Row>> clicksInParquet(String folder) {
    return batches(Parquet.read(folder, CLICKS.toArray(Feature<?>[]::new)));
  }

  static Dataset<Batch<Row>> clicksInParquetBlocks(String folder) {
    return Parquet.read(folder, CLICKS.toArray(Feature<?>[]::new))
        .blockShuffle(10_000, 4)
        .batch(1024)
        .prefetch();
  }

  static Dataset<Batch<Row>> clicksInJson(String folder) {
    return batches(JsonLines.read(folder, CLICKS.toArray(Feature<?>[]::new)));
  }

  static Dataset<Batch<Row>> augmentFromTar(String data) {
    return augmented(WebDataset.read(data + "/tar", Feature.bytes("jpg"), int64("cls")), "jpg");
  }
}
