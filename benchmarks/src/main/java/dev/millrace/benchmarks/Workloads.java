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
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;

/// The workloads of `tfdata_peer.py`, in the plain form and through the public API.
final class Workloads {
  static final Feature<FloatTensor> FEATURES = floats("features", 16);
  static final Feature<LongTensor> LABEL = int64("label");
  static final Feature<BytesTensor> JPEG = Feature.bytes("image");

  private Workloads() {}

  static Dataset<byte[]> shards(String folder) {
    return Dataset.listFiles(folder + "/*.tfrecord")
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

  static Dataset<Batch<Row>> images(String data) {
    return shards(data + "/images")
        .map(Examples.parser(JPEG, LABEL))
        .map(to224())
        .shuffle(1000)
        .batch(32)
        .prefetch();
  }

  static Dataset<Batch<Row>> files(String data) {
    return ImageFolder.of(data + "/files").dataset().map(to224()).shuffleAll().batch(32).prefetch();
  }
}
