package dev.millrace.cli;

import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int64;
import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Activation.SOFTMAX;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.conv2D;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Layer.globalAveragePooling2D;
import static dev.millrace.train.Layer.maxPooling2D;
import static dev.millrace.train.Loss.SPARSE_CATEGORICAL_CROSSENTROPY;
import static dev.millrace.train.Optimizer.adam;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.Dataset;
import dev.millrace.OnEmpty;
import dev.millrace.Remainder;
import dev.millrace.cli.output.Json;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.ImageStep;
import dev.millrace.image.Images;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Pad;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Compression;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecordWriter;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.Activation;
import dev.millrace.train.Model;
import dev.millrace.train.Sequential;
import dev.millrace.train.Strategy;
import dev.millrace.train.Trainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Holds Millrace to Python TensorFlow. It runs where `MILLRACE_PYTHON` names an interpreter, and
/// fails there if that has no TensorFlow.
class InteropTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Feature<LongTensor> RUN = int64("run");
  private static final List<Row> ROWS =
      Stream.of(Long.MIN_VALUE, 7L)
          .map(n ->
              Row.of(floats("f"), FloatTensor.of(0.5f, -2), int64("n"), LongTensor.scalar(n))
                  .with("s", BytesTensor.scalar("é")))
          .toList();

  @TempDir static Path folder;
  private static JsonNode answers;
  private static double accuracy;
  private static List<FloatTensor> trained;

  @BeforeAll
  static void askPython() throws Exception {
    String python = System.getenv("MILLRACE_PYTHON");
    assumeTrue(python != null, "MILLRACE_PYTHON is not set");
    for (Compression compression : Compression.values()) {
      try (TfRecordWriter writer =
          TfRecords.writer(DataFile.of(folder + "/ours-" + compression), compression)) {
        ROWS.forEach(row -> writer.write(Examples.toBytes(row)));
        writer.commit();
      }
    }
    Path test = Run.ROOT.resolve("data/fashion-mnist/test-00000-of-00001.tfrecord");
    accuracy =
        Run.of(
                "train",
                test.resolveSibling("train-*"),
                "--validation",
                test,
                "--epochs",
                1,
                "--out",
                folder + "/fashion")
            .json()
            .get("validation_accuracy")
            .asDouble();
    Run.of(
            "train",
            TrainCommandTest.table(folder.resolve("a.csv"), 3000),
            "--exclude",
            "price",
            "--out",
            folder + "/table")
        .ok();
    takeSteps();
    Run.ofProcess(List.of(python, "src/test/python/oracle.py", folder.toString(), test.toString()))
        .ok();
    answers = JSON.readTree(folder.resolve("answers.json").toFile());
  }

  private static void takeSteps() throws IOException {
    var random = new Random(1);
    FloatTensor x =
        FloatTensor.wrap(new float[32 * 128], 32, 8, 8, 2).map(_ -> random.nextGaussian());
    LongTensor y = LongTensor.wrap(random.longs(32, 0, 3).toArray());
    var batches = Dataset.fromTensorSlices(Row.of(floats("x"), x, int64("y"), y)).batch(7);
    Model model =
        Sequential.of(
                conv2D(3, 3, 1, dev.millrace.train.Padding.SAME, RELU),
                maxPooling2D(2),
                conv2D(4, 3, Activation.TANH),
                globalAveragePooling2D(),
                dense(3, SOFTMAX))
            .compile(adam(), SPARSE_CATEGORICAL_CROSSENTROPY);
    try (Trainer trainer = Strategy.oneDevice().trainer(model)) {
      trainer.evaluate(batches, int64("y"));
      Files.write(
          folder.resolve("steps.json"),
          Json.line(Map.of("weights", trainer.weights(), "x", x, "y", y)));
      trainer.fit(batches, int64("y"), epochs(4));
      trained = trainer.weights();
    }
  }

  private static float[] numbers(JsonNode list) {
    return JSON.convertValue(list, float[].class);
  }

  @Test
  void eachReadsTheOthersRecords() {
    for (Compression compression : Compression.values()) {
      assertThat(answers.get("records").get(compression.name()))
          .hasToString("[[0.5,-2.0,-9223372036854775808,\"é\"],[0.5,-2.0,7,\"é\"]]");
      assertThat(
              TfRecords.read(folder + "/theirs-" + compression)
                  .map(Examples.parser(floats("f", 2), int64("n"), Feature.bytes("s")))
                  .toList())
          .isEqualTo(ROWS);
    }
  }

  private static Dataset<?> values(Dataset<Batch<Row>> batches) {
    return batches.map(batch -> batch.stream().map(row -> row.get(RUN)).toList());
  }

  @Test
  void operatorsGiveWhatTfDatasGive() {
    Dataset<Long> r = Dataset.range(11);
    Dataset<Row> runs =
        r.map(x ->
            Row.of(RUN, LongTensor.wrap(LongStream.generate(() -> x).limit(x * 3 % 5).toArray())));
    var ours = new HashMap<String, Dataset<?>>();
    ours.put("zip", Dataset.zip(r, Dataset.range(3, 8), List::of));
    ours.put("concatenate", r.concatenate(Dataset.range(9, 0, -4)));
    ours.put("enumerate", r.skip(8).enumerate(5).map(each -> List.of(each.index(), each.value())));
    ours.put("shard", r.repeat(2).shard(3, 1).take(6));
    ours.put("interleave", r.interleave(x -> Dataset.range(x % 4), 3, 2));
    ours.put("unbatch", r.batch(4, Remainder.DROP).apply(Dataset::unbatch));
    ours.put("rebatch", Dataset.rebatch(r.batch(4), 3));
    ours.put("paddedBatch", values(runs.paddedBatch(4)));
    ours.put("paddedTo", values(runs.paddedBatch(4, Remainder.DROP, Pad.of(RUN).to(5).with(-1))));
    ours.put("raggedBatch", values(runs.raggedBatch(4)));
    ours.put(
        "bucket",
        values(
            runs.bucketBySequenceLength(
                row -> row.get(RUN).size(), List.of(2, 4), List.of(2, 3, 2))));
    ours.put("window", r.window(3, 2));
    ours.put("windowStrided", r.window(3, 1, 4, Remainder.KEEP));
    ours.put("windowDropped", r.window(2, 4, 3, Remainder.DROP));
    ours.put("groupByWindow", r.groupByWindow(x -> Math.floorMod(-x, 3), 3));
    ours.put("scan", r.scan(1L, Long::sum));
    ours.put("reduce", Dataset.of(r.reduce(1L, (state, x) -> 2 * state + x)));
    ours.put("takeWhile", r.takeWhile(x -> x % 5 != 4));
    ours.put("unique", r.map(x -> x * x % 7).unique());
    ours.put(
        "chooseStop", Dataset.chooseFrom(List.of(r, Dataset.range(2)), Dataset.range(2).repeat(5)));
    ours.put(
        "chooseOn",
        Dataset.chooseFrom(
            List.of(r, Dataset.range(2)), Dataset.range(2).repeat(5), OnEmpty.CONTINUE));
    ours.put("sampleFrom", Dataset.sampleFrom(List.of(Dataset.range(3), r), 1, 0));
    ours.put(
        "cardinality",
        Dataset.of(r.window(3, 2), r.batch(4).repeat(3).shard(2, 1))
            .map(dataset -> dataset.cardinality().count().orElseThrow()));
    assertThat(answers.get("operators").properties())
        .hasSameSizeAs(ours.keySet())
        .allSatisfy(theirs ->
            assertThat(new String(Json.line(ours.get(theirs.getKey()).toList()), UTF_8))
                .as(theirs.getKey())
                .isEqualTo(theirs.getValue().toString()));
  }

  @Test
  void imagesDecodeAndResizeAlike() {
    assertThat(DataFile.of(folder + "/images/*.{jpg,png,gif,bmp,webp}").list())
        .hasSize(15)
        .allSatisfy(file ->
            assertThat(
                    Images.decoder("image")
                        .exifRotation()
                        .apply(Row.of(ImageFolder.IMAGE, BytesTensor.scalar(file.read())))
                        .get("image"))
                .as(file.name())
                .isEqualTo(Images.decode(file.sibling(file.name() + ".expected").read())));
    Row noise =
        Row.of(
            ImageFolder.IMAGE,
            BytesTensor.scalar(DataFile.of(folder + "/images/plain.bmp").read()));
    assertThat(answers.get("images").properties())
        .hasSize(4)
        .allSatisfy(theirs -> {
          String[] size = theirs.getKey().split(" ", -1);
          BiFunction<Integer, Integer, ImageStep> resize =
              size[2].equals("True")
                  ? Images.decoder("image")::resizeAntialiased
                  : Images.decoder("image")::resize;
          assertThat(
                  resize
                      .apply(Integer.valueOf(size[0]), Integer.valueOf(size[1]))
                      .apply(noise)
                      .get(floats("image"))
                      .toArray())
              .as(theirs.getKey())
              .containsExactly(numbers(theirs.getValue()), within(1e-3f));
        });
  }

  @Test
  void pythonServesTheSavedModels() {
    assertThat(answers.get("saved_models").get("accuracy").asDouble())
        .isGreaterThan(0.7)
        .isCloseTo(accuracy, within(0.0021));
    assertThat(answers.get("saved_models").get("classes")).hasToString("[1,0,1]");
  }

  @Test
  void twentyStepsMatchKeras() {
    assertThat(answers.get("keras_steps")).hasSameSizeAs(trained);
    for (int w = 0; w < trained.size(); w++) {
      assertThat(trained.get(w).toArray())
          .containsExactly(numbers(answers.get("keras_steps").get(w)), within(1e-4f));
    }
  }
}
