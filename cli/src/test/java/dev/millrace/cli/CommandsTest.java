package dev.millrace.cli;

import static dev.millrace.tensor.Feature.floats;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Dataset;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.UInt8Tensor;
import dev.millrace.tfrecord.Compression;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.SequenceExample;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandsTest {
  /// Two rows that pyarrow wrote. A map in the second holds a PNG that is cut short.
  private static final Path KINDS = Run.ROOT.resolve("cli/src/test/resources/kinds.parquet");

  @TempDir Path folder;

  private Path file(String name, String text) {
    DataFile.of(folder.resolve(name)).write(text.getBytes(UTF_8));
    return folder.resolve(name);
  }

  static Path photos(Path folder) {
    for (int i = 0; i < 12; i++) {
      var pixels = new byte[20 * (20 + i) * 3];
      Arrays.fill(pixels, (byte) (i % 2 * 200 + i));
      DataFile.of(folder + (i % 2 == 0 ? "/photos/dark/" : "/photos/light/") + i + ".jpg")
          .write(Images.encodeJpeg(UInt8Tensor.wrap(pixels, 20, 20 + i, 3), 90));
    }
    return folder.resolve("photos");
  }

  @Test
  void catPrintsTheDocumentedJson() {
    Row row =
        Row.of(
            floats("f"),
            FloatTensor.of(0.1f, Float.NaN),
            Feature.bytes("b"),
            BytesTensor.of(List.of("é\n".getBytes(UTF_8), new byte[] {-1})));
    TfRecords.write(
        Dataset.of(
            Examples.toBytes(row),
            SequenceExample.of(Row.empty()).withList("s", List.of(LongTensor.of(1))).toBytes(),
            "not a message".getBytes(UTF_8)),
        folder + "/r");
    assertThat(Run.of("cat", folder + "/r", "--limit", 2).ok().out())
        .isEqualTo(
            """
            {"b":["é\\n",{"base64":"/w=="}],"f":[0.1,"NaN"]}
            {"context":{},"feature_lists":{"s":[[1]]}}
            """);
    Run.of("cat", folder + "/r").fails("record 2", "--raw");
    assertThat(Run.of("cat", folder + "/r", "--raw").ok().out()).hasLineCount(3);
    assertThat(Run.of("verify", folder + "/r").ok().out())
        .contains("3 sound and 0 bad", "1 sound payload(s) are not Examples");
    Path csv = file("a.csv", "zip,v\n00501,NA\n\n1,2\n");
    assertThat(Run.of("cat", csv).ok())
        .isEqualTo(
            new Run(
                0,
                "{\"zip\":\"00501\",\"v\":null}\n{\"zip\":\"1\",\"v\":2}\n",
                csv + ": dropped 1 empty row(s)\n"));
    assertThat(Run.of("cat", csv, "--text").out()).startsWith("{\"zip\":\"00501\",\"v\":\"NA\"}");
  }

  @Test
  void catSpellsEveryKindOfParquetValueExactly() {
    Run run = Run.of("cat", KINDS).ok();
    assertThat(run.out())
        .isEqualTo(
            """
            {"id":18446744073709551615,"price":"0.00000001","day":"2024-02-29","clock":"12:00:00",\
            "local":"2024-02-29T12:00:00","utc":"2017-07-14T02:40:00.000000001Z","wait":"PT1M30.5S",\
            "key":"00000000-0000-0000-0000-000000000001","grid":[[1,null],[],null],"user.name":"a",\
            "scores":{"7":"1.50"},"pictures":{}}
            {"id":1,"price":null,"day":null,"clock":null,"local":null,"utc":null,"wait":null,"key":null,\
            "grid":null,"user.name":null,"scores":{},"pictures":{"front":{"base64":"iVBORw0KGgpjdXQgc2hvcnQ="}}}
            """);
    assertThat(run.err()).isEmpty();
  }

  @Test
  void verifyDecodesNestedColumnsAndChecksStatedTypes() {
    assertThat(Run.of("verify", KINDS).out())
        .contains("record 1: in the feature 'pictures'", "1 sound and 1 bad");
    assertThat(Run.of("verify", KINDS, "--type", "id=int64").out())
        .contains("record 0: 'id'", "0 sound and 2 bad");
  }

  @Test
  void convertNamesTheColumnsThatAnExampleCannotHold() {
    assertThat(Run.of("convert", KINDS, "--type", "id=text", "--out", folder + "/out").ok().err())
        .contains("left out 3 column(s)", "'grid'", "'scores'", "'pictures'");
    assertThat(Run.of("cat", folder + "/out").ok().out())
        .contains("\"id\":[\"18446744073709551615\"]");
    Run.of("convert", file("a.jsonl", "{\"grid\": [[1], [2, 3]]}\n"), "--out", folder + "/none")
        .fails("none of the columns", "grid");
  }

  @Test
  void indexCountsCompressedFilesSoThatALoaderFindsNothingLeftToCount() throws Exception {
    var random = new Random(0);
    TfRecords.shards(folder + "/data/a")
        .count(2)
        .compression(Compression.GZIP)
        .write(
            Dataset.range(300)
                .map(_ ->
                    Examples.toBytes(
                        Row.of(Feature.int64("n"), LongTensor.of(random.longs(2000).toArray())))));
    Path indexes = folder.resolve("indexes");
    Map<String, String> variables = Map.of("MILLRACE_INDEX_DIR", indexes.toString());
    assertThat(
            Run.ofProcess(Run.java("256m", Main.class, "index", folder + "/data"), variables)
                .ok()
                .out())
        .isEqualTo("counted 300 records in 2 tfrecord file(s)\n");
    String[] counts = indexes.toFile().list();
    assertThat(counts).hasSize(2);
    Run.ofProcess(
            Run.java("256m", Main.class, "profile", folder + "/data", "--seconds", 0.05), variables)
        .ok();
    assertThat(indexes.toFile().list()).as("only the schema is new").contains(counts).hasSize(3);
  }

  @Test
  void indexGivesNoCountOfParquetFilesOfWhichOneIsCutShort() throws IOException {
    byte[] whole = Files.readAllBytes(KINDS);
    Files.write(folder.resolve("a.parquet"), whole);
    assertThat(Run.of("index", folder).ok().out()).startsWith("no index is needed for 2 records");
    Files.write(folder.resolve("b.parquet"), Arrays.copyOf(whole, 100));
    Run.of("index", folder).fails("b.parquet", "cut short");
  }

  @Test
  void profileReadsThePayloadsOfRecordsThatAreNoExamples() {
    byte[] sequence =
        SequenceExample.of(Row.of(Feature.int64("n"), LongTensor.of(1)))
            .withList("s", List.of(LongTensor.of(1)))
            .toBytes();
    for (byte[] record : List.of(sequence, "not a message".getBytes(UTF_8))) {
      TfRecords.write(Dataset.<byte[]>of(record).repeat(50), folder + "/r" + record.length);
      assertThat(Run.of("profile", folder + "/r" + record.length, "--seconds", 0.05).ok().out())
          .contains("payloads", "examples/s");
    }
  }

  @Test
  void inspectDescribesFeaturesAndKeepsTextText() throws IOException {
    Path csv = file("a.csv", "n,\u001b[31mred\n1,a\n,a\n3,b\n");
    assertThat(Run.of("inspect", csv, "--json").json().get("features").get(0).toString())
        .contains("\"missing\":1", "\"min\":1,\"max\":3", "\"mean\":2.0");
    assertThat(Run.of("inspect", csv).ok().out())
        .contains("\\u001b[31mred", "\"a\" (2), \"b\" (1)")
        .doesNotContain("\u001b");
    assertThat(Run.of("inspect", photos(folder), "--json").json().get("class_counts"))
        .hasToString("{\"dark\":6,\"light\":6}");
  }

  @Test
  void notesBesideDataArePassedOverButNoDataIs() {
    file("in/notice.csv", "a\n1\n");
    file("in/other.csv", "a\n2\n");
    file("in/README.txt", "About these files");
    assertThat(Run.of("cat", folder + "/in").ok().out()).isEqualTo("{\"a\":1}\n{\"a\":2}\n");
  }

  @Test
  void verifyNamesEveryFault() {
    Path photos = photos(folder);
    file("photos/dark/page.jpg", "<html>");
    file("photos/light/none.png", "");
    Run images = Run.of("verify", photos);
    assertThat(images.status()).isEqualTo(1);
    assertThat(images.out()).contains("page.jpg", "none.png", "12 sound and 2 bad");
    file("csv/a.csv", "a,a\n1,2\n");
    file("csv/b.csv", "a,b\n1,2\n1\n1,2\n1,2,3\n");
    assertThat(Run.of("verify", folder + "/csv").out())
        .contains("a.csv, line 1", "b.csv, line 3", "b.csv, line 5", "2 sound and 3 bad");
  }

  @Test
  void convertWritesBalancedShardsThatPreviewShows() throws IOException {
    Path out = folder.resolve("out");
    Run.of(
            "convert",
            photos(folder),
            "--out",
            out,
            "--shards",
            3,
            "--shuffle",
            "--image-size",
            "8x6",
            "--compression",
            "gzip")
        .ok();
    assertThat(DataFile.of(out + "/*.gz").list())
        .map(shard -> TfRecords.read(shard).count())
        .containsExactly(4L, 4L, 4L);
    assertThat(
            TfRecords.read(out + "/*.gz")
                .map(Examples.parser(ImageFolder.IMAGE))
                .map(Images.decoder("image"))
                .batch(12)
                .first()
                .get("image")
                .shape())
        .isEqualTo(Shape.of(12, 8, 6, 3));
    Run.of("preview", out, "--out", folder + "/sheet.png", "--limit", 2).ok();
    assertThat(Images.decode(Files.readAllBytes(folder.resolve("sheet.png"))).shape())
        .isEqualTo(Shape.of(162, 280, 3));
    Run.of("convert", folder + "/photos", "--out", out).fails("exist already");
  }

  @Test
  void convertShufflesMoreThanOnePile() {
    TfRecords.write(
        Dataset.range(400).map(i -> ByteBuffer.allocate(100_000).putLong(i).array()),
        folder + "/in");
    Run.of("convert", folder + "/in", "--out", folder + "/out", "--shuffle").ok();
    List<Long> order =
        TfRecords.read(folder + "/out").map(record -> ByteBuffer.wrap(record).getLong()).toList();
    assertThat(order).containsExactlyInAnyOrderElementsOf(Dataset.range(400).toList());
    assertThat(order.stream().limit(100).mapToLong(x -> x).average().orElseThrow())
        .isBetween(160.0, 240.0);
    assertThat(folder.resolve("out").toFile().list()).hasSize(1);
  }

  @Test
  void profileNamesTheBottleneckAndKeepsTextText() throws IOException {
    Path photos = photos(folder.resolve("<b>&"));
    Run.of("convert", photos, "--out", folder + "/shards").ok();
    for (Object data : List.of(file("a.csv", "a,b\n1,x\n,y\n"), folder + "/shards", photos)) {
      assertThat(Run.of("profile", data, "--seconds", 0.2, "--html", folder + "/p.html").ok().out())
          .contains("examples/s", "bottleneck", "batch(32)")
          .doesNotContain("Add prefetch");
    }
    assertThat(folder.resolve("p.html"))
        .content()
        .contains("&lt;b&gt;&amp;", "class=\"bar")
        .doesNotContain("<b>", "http");
  }

  @Test
  void profileBalancesByAColumn() throws IOException {
    Path data = file("a.csv", "a,b\n1,x\n2,x\n3,y\n");
    assertThat(Run.of("profile", data, "--seconds", 0.05, "--balance", "b").ok().out())
        .contains("balanced by b");
    Run.of("profile", data, "--balance", "c").fails("'c'");
  }

  @Test
  void wrongUsageIsStatusTwo() {
    Path csv = file("a.csv", "a\n1\n");
    for (List<Object> args :
        List.<List<Object>>of(
            List.of(),
            List.of("cta"),
            List.of("cat"),
            List.of("cat", csv, "--limit", -1),
            List.of("cat", csv, "--decimal", "x"),
            List.of("train", csv, "--epochs", 0),
            List.of("train", csv, "--model", "big"))) {
      assertThat(Run.of(args.toArray()).status()).as("%s", args).isEqualTo(2);
    }
    assertThat(Run.of("train", "--help").ok().out()).contains("--batch-size", "Example:");
    assertThat(Run.of("cat", folder + "/absent", "--debug").err()).contains("\tat ");
  }
}
