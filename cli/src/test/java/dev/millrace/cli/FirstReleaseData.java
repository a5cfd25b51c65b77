package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.ShardPolicy;
import dev.millrace.Split;
import dev.millrace.csv.Csv;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.UInt8Tensor;
import dev.millrace.train.Epoch;
import dev.millrace.train.Fit;
import dev.millrace.train.Layer;
import dev.millrace.train.Loss;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.Model;
import dev.millrace.train.Optimizer;
import dev.millrace.train.Sequential;
import dev.millrace.train.Trainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/// The data on which release 0.1.0 began the runs in `src/test/resources/release-0.1.0`, and which
/// a new run reads in another way.
final class FirstReleaseData {
  static final Feature<FloatTensor> LABEL = Feature.floats("label");

  private FirstReleaseData() {}

  static void write(Path folder) throws IOException {
    for (int part = 0; part < 8; part++) {
      int first = 20 * part;
      put(
          folder.resolve("table/day=" + part + "/part-0.csv"),
          ("n,x,label\n"
                  + IntStream.range(first, first + 20)
                      .mapToObj(n -> n + "," + n % 7 + "," + n % 2 + "\n")
                      .collect(joining()))
              .getBytes(UTF_8));
    }
    for (int i = 0; i < 8; i++) {
      byte[] grey = {(byte) (30 * i), 0, 9, (byte) i};
      put(
          folder.resolve("images/c" + i % 2 + "/" + i + ".png"),
          Images.encodePng(UInt8Tensor.wrap(grey, 2, 2, 1)));
      put(
          folder.resolve("images/c" + i % 3 + "/" + i + ".pgm"),
          "P2\n2 2\n255\n1 2 3 4\n".getBytes(UTF_8));
    }
    put(folder.resolve("lined-up.txt"), "x   y\n1   2\n3   4\n5   6\n".getBytes(UTF_8));
  }

  private static void put(Path file, byte[] bytes) throws IOException {
    DataFile.of(file).write(bytes);
    Files.setLastModifiedTime(file, FileTime.fromMillis(1_700_000_000_000L));
  }

  static Split<Row> split(Path folder) {
    return Csv.read(folder + "/table", Feature.floats("n"), LABEL).split(0.3);
  }

  static Dataset<Row> images(Path folder) {
    return ImageFolder.of(folder + "/images").dataset().globalShuffle();
  }

  static Dataset<Row> linedUp(Path folder) {
    return Csv.read(folder + "/lined-up.txt").indexed();
  }

  static List<Epoch> fit(Path folder, Split<Row> parts, int epochs) {
    Model model = Sequential.of(Layer.dense(1)).compile(Optimizer.adam(), Loss.MEAN_SQUARED_ERROR);
    try (Trainer trainer =
        MirroredStrategy.onCpus(1).withShardPolicy(ShardPolicy.AUTO).trainer(model)) {
      return trainer.fit(
          parts.train().batch(16),
          LABEL,
          Fit.epochs(epochs).validation(parts.validation().batch(16)).checkpoints(folder + "/fit"));
    }
  }

  /// Writes the samples, when it is run with the jars of 0.1.0.
  public static void main(String[] args) throws IOException {
    Path folder = Path.of(args[0]);
    write(folder);
    fit(folder, split(folder), 1);
    Map.of("split", split(folder).train(), "images", images(folder), "lined-up", linedUp(folder))
        .forEach((name, rows) -> {
          try (DatasetIterator<Row> pass = rows.iterator()) {
            pass.next();
            DataFile.of(folder.resolve(name + ".millrace-input"))
                .write(pass.checkpoint().toBytes());
            var rest = new ArrayList<Row>();
            pass.forEachRemaining(rest::add);
            Dataset.from(rest).save(folder + "/" + name + "-rest.millrace");
          }
        });
  }
}
