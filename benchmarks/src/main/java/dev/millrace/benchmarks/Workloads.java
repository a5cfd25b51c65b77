package dev.millrace.benchmarks;

import static dev.millrace.Parallelism.AUTOTUNE;
import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int32;
import static dev.millrace.tensor.Feature.int64;

import dev.millrace.Dataset;
import dev.millrace.csv.Csv;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.ImageStep;
import dev.millrace.image.Images;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.text.TextLines;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/// The workloads of `tfdata_peer.py`, in the plain form and through the public API.
final class Workloads {
  static final Feature<FloatTensor> FEATURES = floats("features", 16);
  static final Feature<LongTensor> LABEL = int64("label");
  static final Feature<BytesTensor> JPEG = Feature.bytes("image");

  private Workloads() {}

  static Dataset<byte[]> shards(String folder) {
    return shards(DataFile.of(folder));
  }

  private static Dataset<byte[]> shards(DataFile folder) {
    return Dataset.listFiles(List.of(folder.resolve("*.tfrecord")))
        .shuffleAll()
        .interleave(TfRecords::read, AUTOTUNE);
  }

  static ImageStep to224() {
    return Images.decoder("image").resize(224, 224).rescale(1 / 255.0);
  }

  static Dataset<Batch<Row>> records(String data) {
    return shards(data + "/records")
        .map(Examples.parser(FEATURES, LABEL))
        .shuffle(10_000)
        .batch(64)
        .prefetch();
  }

  static Dataset<Batch<Row>> csv(String data) {
    return Csv.reader()
        .columns(int32("label"))
        .pack(floats("features", 3), "a", "b", "c")
        .read(data + "/csv/*.csv")
        .shuffle(5000)
        .batch(128)
        .prefetch();
  }

  static Dataset<Batch<Row>> recordsShuffledGlobally(String data) {
    return TfRecords.read(data + "/records")
        .map(Examples.parser(FEATURES, LABEL))
        .globalShuffle()
        .batch(64)
        .prefetch();
  }

  static Dataset<Batch<Row>> images(String data) {
    return images(DataFile.of(data + "/images"));
  }

  static Dataset<Batch<Row>> images(DataFile folder) {
    return shards(folder)
        .map(Examples.parser(JPEG, LABEL))
        .map(to224())
        .shuffle(1000)
        .batch(32)
        .prefetch();
  }

  // The same pipelines, with the work inside a user's lambda.

  static Dataset<Batch<Row>> recordsInLambda(String data) {
    var parser = Examples.parser(FEATURES, LABEL);
    return shards(data + "/records")
        .map(record -> parser.apply(record), AUTOTUNE)
        .shuffle(10_000)
        .batch(64)
        .prefetch();
  }

  static Dataset<Batch<Row>> csvInLambda(String data) {
    var parser =
        Csv.reader()
            .names("a", "b", "c", "label")
            .columns(int32("label"))
            .pack(floats("features", 3), "a", "b", "c")
            .parser();
    return Dataset.listFiles(data + "/csv/*.csv")
        .flatMap(file -> TextLines.read(file).skip(1))
        .map(line -> parser.apply(line), AUTOTUNE)
        .shuffle(5000)
        .batch(128)
        .prefetch();
  }

  static Dataset<Batch<Row>> imagesInLambda(String data) {
    var parser = Examples.parser(JPEG, LABEL);
    ImageStep resize = to224();
    return shards(data + "/images")
        .map(record -> resize.apply(parser.apply(record)), AUTOTUNE)
        .shuffle(1000)
        .batch(32)
        .prefetch();
  }

  static Dataset<Batch<Row>> filesInLambda(String data) {
    var folder = ImageFolder.of(data + "/files");
    var reader = folder.reader();
    ImageStep resize = to224();
    return folder
        .files()
        .shuffleAll()
        .map(file -> resize.apply(reader.apply(file)), AUTOTUNE)
        .batch(32)
        .prefetch();
  }

  /// Caches resized uint8 images on disk. The warm-up is the first epoch.
  static Dataset<Batch<Row>> imagesCached(String data) {
    return TfRecords.read(data + "/images")
        .map(Examples.parser(JPEG, LABEL))
        .map(Images.decoder("image").resize(224, 224).toUint8())
        .cache(data + "/derived/cache")
        .map(Images.transformer("image").rescale(1 / 255.0))
        .shuffle(1000)
        .batch(32)
        .prefetch();
  }

  /// Reads the records of `records` from another number of files, which are written on first use.
  static Dataset<Batch<Row>> recordsIn(String data, int files) {
    String folder = data + "/derived/" + files;
    if (!Files.isDirectory(Path.of(folder))) {
      TfRecords.shards(folder + "/part")
          .maxBytes(Long.MAX_VALUE)
          .maxRecords(2_000_000 / files)
          .write(TfRecords.read(data + "/records"));
    }
    return shards(folder)
        .map(Examples.parser(FEATURES, LABEL))
        .shuffle(10_000)
        .batch(64)
        .prefetch();
  }

  /// Reads the files of `records` ten times over, as one pass through one shuffle.
  static Dataset<Batch<Row>> recordsTenfold(String data) {
    return Dataset.listFiles(data + "/records/*.tfrecord")
        .repeat(10)
        .interleave(TfRecords::read, AUTOTUNE)
        .map(Examples.parser(FEATURES, LABEL))
        .shuffle(10_000)
        .batch(64)
        .prefetch();
  }

  static Dataset<Batch<Row>> files(String data) {
    return ImageFolder.of(data + "/files").dataset().map(to224()).shuffleAll().batch(32).prefetch();
  }
}
