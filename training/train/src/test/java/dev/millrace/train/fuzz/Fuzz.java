package dev.millrace.train.fuzz;

import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int32;
import static dev.millrace.tensor.Feature.int64;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.Dataset;
import dev.millrace.InputCheckpoint;
import dev.millrace.codec.bytes.Frames;
import dev.millrace.csv.Csv;
import dev.millrace.error.DataException;
import dev.millrace.format.index.Finding;
import dev.millrace.image.Images;
import dev.millrace.image.decode.JpegScans;
import dev.millrace.storage.DataFile;
import dev.millrace.stored.Envelope;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.UInt8Tensor;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.SequenceExample;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.cluster.Wire;
import dev.millrace.train.storage.CheckpointFolder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/// The parsers as targets for Jazzer. Each must give a result or a [DataException].
public final class Fuzz {
  /// A parser, and a valid input to start from.
  record Target(Consumer<byte[]> parser, Supplier<byte[]> seed) {}

  private static final Row ROW =
      Row.of(floats("x"), FloatTensor.of(1, 2), int64("n"), LongTensor.scalar(-7))
          .with("s", BytesTensor.of("é", ""));
  private static final int STORED_HEADER = "vMILLRACE-DATASET".length();
  private static final int INPUT_HEADER = "vMILLRACE-INPUT".length();
  private static final int TRAINING_HEADER = "vMILLRACE-TRAINING".length();
  private static final int FINDING_HEADER = "vMILLRACE-FINDING".length();
  private static final Logger QUIET = Logger.getLogger("dev.millrace");

  static final Map<String, Target> TARGETS =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("tfrecord", new Target(Fuzz::tfRecord, Fuzz::records)),
              Map.entry("example", new Target(Fuzz::example, () -> Examples.toBytes(ROW))),
              Map.entry(
                  "csv",
                  new Target(
                      Fuzz::csv,
                      () ->
                          "A title\n\na;\"b\";c\r\n1,5;\"x\n\"\"y\";NA\r\n-2;;3\r\n"
                              .getBytes(UTF_8))),
              Map.entry("index", new Target(Fuzz::index, () -> Memory.FILES.get(builtIndex()))),
              Map.entry(
                  "input-checkpoint",
                  new Target(
                      bytes -> InputCheckpoint.fromBytes(resealed(bytes, INPUT_HEADER)),
                      () -> Dataset.range(9).shuffle(2).iterator().checkpoint().toBytes())),
              Map.entry(
                  "training-checkpoint",
                  new Target(
                      bytes ->
                          new CheckpointFolder(
                                  Memory.file("run/step-1", resealed(bytes, TRAINING_HEADER))
                                      .sibling(""))
                              .newest(),
                      () ->
                          DataFile.of(
                                  System.getProperty("millrace.root", ".")
                                      + "/training/train/src/test/resources/version-1.millrace-training")
                              .read())),
              Map.entry(
                  "cache",
                  new Target(
                      bytes ->
                          Dataset.load(
                                  Memory.file("cache", resealed(bytes, STORED_HEADER)).path(),
                                  Object.class)
                              .count(),
                      Fuzz::stored)),
              Map.entry(
                  "jpeg-scans",
                  new Target(
                      bytes -> JpegScans.requireWhole(bytes, 1 << 20),
                      () ->
                          Images.encodeJpeg(
                              UInt8Tensor.wrap(new byte[20 * 20 * 3], 20, 20, 3), 90))),
              Map.entry(
                  "table",
                  new Target(
                      Fuzz::csv,
                      () ->
                          "# a note\nx   y   name\n1   2.5  \"a \\\"b\\\"\"\n10  -3   c\n"
                              .getBytes(UTF_8))),
              Map.entry(
                  "parquet",
                  new Target(
                      FormatTargets::parquet, () -> FormatTargets.parquetSeed("layouts/none"))),
              Map.entry(
                  "nested-parquet",
                  new Target(
                      bytes -> FormatTargets.columns("parquet", bytes),
                      () -> FormatTargets.parquetSeed("nested"))),
              Map.entry(
                  "logical-parquet",
                  new Target(
                      bytes -> FormatTargets.columns("parquet", bytes),
                      () -> FormatTargets.parquetSeed("logical"))),
              Map.entry(
                  "nested-arrow-note",
                  new Target(
                      bytes -> FormatTargets.note("nested", bytes),
                      () -> FormatTargets.noteSeed("nested"))),
              Map.entry(
                  "logical-arrow-note",
                  new Target(
                      bytes -> FormatTargets.note("logical", bytes),
                      () -> FormatTargets.noteSeed("logical"))),
              Map.entry(
                  "nested-jsonl",
                  new Target(
                      bytes -> FormatTargets.columns("jsonl", bytes),
                      FormatTargets::nestedJsonSeed)),
              Map.entry(
                  "finding",
                  new Target(
                      bytes -> Finding.Content.parse(resealed(bytes, FINDING_HEADER)),
                      () ->
                          new Envelope(1, "MILLRACE-FINDING", "a finding")
                              .seal(List.of("stamp", List.of(7L, "text", LongTensor.of(1, 2)))))),
              Map.entry("jsonl", new Target(FormatTargets::jsonLines, FormatTargets::jsonSeed)),
              Map.entry("tar", new Target(FormatTargets::tar, FormatTargets::tarSeed)),
              Map.entry(
                  "arrow",
                  new Target(
                      bytes -> FormatTargets.columns("arrow", bytes),
                      () -> FormatTargets.seedOf("types.arrow"))),
              Map.entry(
                  "npy",
                  new Target(
                      bytes -> FormatTargets.columns("npy", bytes),
                      () -> FormatTargets.seedOf("records.npy"))),
              Map.entry(
                  "megatron",
                  new Target(FormatTargets::megatron, () -> FormatTargets.seedOf("tokens.idx"))),
              Map.entry(
                  "json-array",
                  new Target(
                      FormatTargets::jsonArray,
                      () -> "[{\"a\": [1], \"b\": \"],\\\"\"},\n {\"a\": null}]".getBytes(UTF_8))),
              Map.entry(
                  "filter",
                  new Target(FormatTargets::filter, () -> "x not in 1.5,2".getBytes(UTF_8))),
              Map.entry("blocks", new Target(FormatTargets::blocks, FormatTargets::blocksSeed)),
              Map.entry("protocol", new Target(Wire::listenTo, Wire::sample)),
              Map.entry(
                  "csv-batches",
                  new Target(
                      Fuzz::csvBatches, () -> "1,2.5,x\n,-3e2,\"a,b\"\n7,,\n".getBytes(UTF_8))),
              Map.entry(
                  "example-batches", new Target(Fuzz::exampleBatches, () -> Examples.toBytes(ROW))),
              Map.entry(
                  "index-bundle",
                  new Target(Fuzz::indexBundle, () -> Memory.FILES.get(builtBundle())))));

  private Fuzz() {}

  /// Writes the seed of `TARGET` into `FOLDER`.
  public static void main(String[] args) {
    if (!TARGETS.containsKey(args[0])) {
      System.err.println("the targets are " + TARGETS.keySet());
      System.exit(2);
    }
    DataFile.of(args[1]).resolve("seed").write(TARGETS.get(args[0]).seed.get());
  }

  public static void fuzzerTestOneInput(byte[] input) {
    run(System.getProperty("fuzz.target"), input);
  }

  /// Returns whether the input gave a result.
  static boolean run(String target, byte[] input) {
    QUIET.setLevel(Level.OFF);
    try {
      TARGETS.get(target).parser.accept(input);
      return true;
    } catch (DataException _) {
      return false;
    } finally {
      Memory.FILES.clear();
      System.clearProperty("millrace.indexDir");
      QUIET.setLevel(null);
    }
  }

  /// Mends the checksums of the frames, so that what lies behind them is reached.
  private static byte[] resealed(byte[] input, int header) {
    var out = new ByteArrayOutputStream();
    int at = Math.min(header, input.length);
    out.write(input, 0, at);
    try {
      for (long length;
          input.length - at >= Frames.OVERHEAD
              && (length = Frames.length(input, at)) >= 0
              && length <= input.length - at - Frames.OVERHEAD;
          at += (int) length + Frames.OVERHEAD) {
        Frames.write(
            out, Arrays.copyOfRange(input, at + Frames.HEADER, at + Frames.HEADER + (int) length));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    out.write(input, at, input.length - at);
    return out.toByteArray();
  }

  private static byte[] records() {
    TfRecords.write(Dataset.range(4).map(x -> new byte[x.intValue()]), "memory://records");
    return Memory.FILES.get("memory://records");
  }

  private static byte[] stored() {
    Dataset.<Object>of(
            ROW, Batch.ofSlices(Row.of(floats("x"), FloatTensor.of(1))), List.of("a", 1L, 2.5))
        .save("memory://stored");
    return Memory.FILES.get("memory://stored");
  }

  /// An index must also give what streaming gives.
  static <T> void readBothWays(Dataset<T> records, Function<T, Object> content) {
    System.setProperty("millrace.indexDir", "memory://indexes");
    List<Object> streamed = records.skipErrors(99, _ -> {}).map(content).toList();
    if (records.isIndexable()) {
      assertThat(
              catchThrowableOfType(
                  DataException.class,
                  () ->
                      assertThat(records.indexed().skipErrors(99, _ -> {}).map(content).toList())
                          .isEqualTo(streamed)))
          .isNull();
    }
  }

  private static void tfRecord(byte[] input) {
    readBothWays(TfRecords.read(Memory.file("a", input)), Arrays::toString);
  }

  private static void csv(byte[] input) {
    readBothWays(Csv.reader().read(Memory.file("a", input)), row -> row);
  }

  private static void example(byte[] input) {
    for (Function<byte[], ?> parser :
        List.<Function<byte[], ?>>of(
            Examples::parse,
            Examples.parser(floats("x", 2), int64("n")),
            Examples.parser(Feature.bytes("s").variableLength(), int32("n").withDefault(0)),
            Examples.sequenceParser(List.of(int64("n")), List.of(floats("x"))))) {
      try {
        var _ = parser.apply(input);
      } catch (DataException _) {
        // The next parser may take it.
      }
    }
    var _ = SequenceExample.parse(input);
  }

  private static String builtIndex() {
    System.setProperty("millrace.indexDir", "memory://indexes");
    var _ = TfRecords.read(Memory.file("a", records())).indexed().cardinality();
    return DataFile.of("memory://indexes").list().getFirst().path();
  }

  /// The input is taken for DALI's index, and then, with its checksum mended, for a stored one.
  private static void index(byte[] input) {
    String stored = builtIndex();
    if (input.length > 0 && input[0] != 1) {
      Memory.FILES.remove(stored);
      Memory.file("a.idx", input);
    } else if (input.length >= Integer.BYTES) {
      var crc = new CRC32C();
      crc.update(input, 0, input.length - Integer.BYTES);
      Memory.FILES.put(
          stored,
          ByteBuffer.wrap(input.clone())
              .order(LITTLE_ENDIAN)
              .putInt(input.length - Integer.BYTES, (int) crc.getValue())
              .array());
    }
    var _ = TfRecords.read("memory://a").indexed().count();
  }

  /// Batches are parsed in blocks, and must hold what is parsed row by row.
  private static void assertBatchesHoldTheRows(Dataset<Row> rows) {
    List<Row> expected = rows.skipErrors(9999, _ -> {}).toList();
    assertThat(rows.batch(40).skipErrors(9999, _ -> {}).stream().flatMap(Batch::stream).toList())
        .isEqualTo(expected);
  }

  private static void csvBatches(byte[] input) {
    var text = new ByteArrayOutputStream();
    text.writeBytes("a,b,c\n".getBytes(UTF_8));
    for (int i = 0; i < 12; i++) {
      text.writeBytes("\n4,0.5,word\n".getBytes(UTF_8));
      text.writeBytes(input);
    }
    assertBatchesHoldTheRows(
        Csv.reader()
            .columns(
                int64("a").withDefault(-1),
                floats("b").withDefault(-2),
                Feature.bytes("c").withDefault("none"))
            .read(Memory.file("a", text.toByteArray())));
  }

  private static void exampleBatches(byte[] input) {
    assertBatchesHoldTheRows(
        Dataset.range(40)
            .map(i -> i % 3 == 0 ? input : Examples.toBytes(ROW))
            .map(
                Examples.parser(
                    floats("x", 2),
                    int64("n").withDefault(0),
                    Feature.bytes("s").variableLength().orEmpty(),
                    Feature.bytes("t").withDefault(""),
                    floats("y").withDefault(1))));
  }

  private static Dataset<byte[]> manySmallFiles() {
    System.setProperty("millrace.indexDir", "memory://indexes");
    byte[] records = records();
    return TfRecords.read(
            IntStream.range(0, 100).mapToObj(i -> Memory.file("small/" + i, records)).toList())
        .indexed();
  }

  private static String builtBundle() {
    var _ = manySmallFiles().cardinality();
    return DataFile.of("memory://indexes").list().getFirst().path();
  }

  /// What is damaged in a bundle is built again.
  private static void indexBundle(byte[] input) {
    Memory.FILES.put(builtBundle(), input);
    assertThat(manySmallFiles().cardinality().count()).hasValue(400);
  }
}
