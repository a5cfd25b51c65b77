package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.format.ReadSettings;
import dev.millrace.format.Selection;
import dev.millrace.format.table.DataSource;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.UInt8Tensor;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/// The commands read the right files, rows and labels, or say what would settle them.
class WhichRowsTest {
  @TempDir Path folder;

  private Path write(String name, String text) {
    DataFile.of(folder.resolve(name)).write(text.getBytes(UTF_8));
    return folder.resolve(name);
  }

  private Path table(String name, String header, int rows, IntFunction<String> row) {
    return write(
        name, header + IntStream.range(0, rows).mapToObj(row).collect(joining("\n", "\n", "\n")));
  }

  private void images(String... names) {
    for (String name : names) {
      DataFile.of(folder.resolve(name))
          .write(
              Images.encodePng(
                  UInt8Tensor.wrap(new byte[] {(byte) name.hashCode(), 0, 9, 7}, 2, 2, 1)));
    }
  }

  private Run train(Object data, Object... more) {
    return Run.of(
        Stream.concat(
                Stream.of("train", data, "--epochs", 1, "--out", folder.resolve("run")),
                Stream.of(more))
            .toArray());
  }

  private List<String> cat(Object... args) {
    return Run.of(Stream.concat(Stream.of("cat"), Stream.of(args)).toArray())
        .ok()
        .out()
        .lines()
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "train.csv, test.csv, test",
    "data/train-00000-of-00001.csv, data/unsupervised-00000-of-00001.csv, unsupervised",
    "Training/a.csv, Dev/a.csv, validation",
    "en/train_1.csv, en/validation_matched.csv, validation_matched",
    "split=train/p.csv, split=val/p.csv, val"
  })
  void splitNamesOnePart(String training, String other, String name) {
    table("d/" + training, "x", 3, i -> "1" + i);
    table("d/" + other, "x", 2, i -> "2" + i);
    assertThat(cat(folder + "/d", "--split", "train")).hasSize(3);
    assertThat(cat(folder + "/d", "--split", name)).hasSize(2);
    Run.of("cat", folder + "/d", "--split", "extra").fails("no part 'extra'");
    Run.of("convert", folder + "/d", "--out", folder + "/out").fails("several parts", "--split");
    train(folder + "/d", "--label", "x").fails("several parts");
  }

  @ParameterizedTest
  @CsvSource({
    "dept=training/p dept=dev/p dept=sales/p, '', 3",
    "split=train/p split=test/p split=extra/p, '', 1",
    "bus car train, '', 3",
    "train test_public sample_submission, '', 1",
    "a/train a/test b/v1/train b/v1/test, '', 2",
    "a/b/c/d/train/x a/b/c/d/test/x z/b/c/d/train/x, '', 2",
    "2023/train 2023/test 2024/train 2024/test, '/{2023,2024}/*.csv', 2",
    "train val test, '/{train,val}.csv', 2"
  })
  void thePartForTrainingHasTheRightFiles(String names, String glob, int files) {
    Stream.of(names.split(" ")).forEach(name -> write("d/" + name + ".csv", "x\n1\n"));
    assertThat(cat(folder + "/d" + glob, "--split", "train")).hasSize(files);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bus train test_drive", "data val test", "a b val/a"})
  void namesThatMayBePartsAreRefused(String names) {
    Stream.of(names.split(" ")).forEach(name -> write("d/" + name + ".csv", "x\n1\n"));
    Run.of("cat", folder + "/d", "--split", "train").fails("do not make clear", "'all'");
    assertThat(cat(folder + "/d", "--split", "all")).hasSize(3);
  }

  @Test
  void imagesThatOnlyTablesDivideAreNotAllTrainedOn() {
    images("d/images/1.png", "d/images/2.png");
    write("d/train.csv", "id,label\n1,0\n");
    write("d/test.csv", "id\n2\n");
    Run.of("cat", folder + "/d", "--format", "images", "--split", "train")
        .fails("train.csv", "which part each is in");
    assertThat(cat(folder + "/d", "--format", "images", "--split", "all")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({
    "train/1.png train_masks/1.png test/2.png, their masks",
    "leftImg8bit/train/a/1.png gtFine/train/a/1.png leftImg8bit/val/b/2.png gtFine/val/b/2.png, their masks",
    "images/a/1.png images/b/2.png train_test_split.txt, which part each is in",
    "00000/1.png 00001/2.png 00000_stats.json, img2dataset"
  })
  void whatIsNoExampleOrNoClassIsRefused(String names, String cause) {
    Stream.of(names.split(" "))
        .forEach(name -> {
          if (name.endsWith(".png")) {
            images("d/" + name);
          } else {
            write("d/" + name, "1 0\n");
          }
        });
    assertThatThrownBy(() ->
            DataSource.open(List.of(folder + "/d"), ReadSettings.defaults(), Selection.of("train"))
                .table()
                .classes())
        .hasMessageContaining(cause);
  }

  @Test
  void imagesTakeTheirLabelsFromTheTableOfTheirPart() {
    images("d/train_images/1.png", "d/test_images/2.png");
    write("d/train.csv", "id,label\n1.png,7\n");
    assertThat(cat(folder + "/d/train_images").getFirst()).contains("\"label\":7");
  }

  @Test
  void mosaicsIndexIsNoRowAndItsShardsHaveNoGap() throws IOException {
    write("d/index.json", "{\"shards\": []}\n");
    for (int shard = 0; shard < 3; shard++) {
      write("d/shard.0000" + shard + ".json", "{\"x\": 1}\n");
      write("d/shard.0000" + shard + ".json.meta", "\1\0\0\0");
      write("spark/part-0000" + 2 * shard + ".json", "{\"x\": 1}\n");
    }
    assertThat(cat(folder + "/d")).isEqualTo(cat(folder + "/spark")).hasSize(3);
    Files.delete(folder.resolve("d/shard.00001.json"));
    Files.delete(folder.resolve("d/shard.00001.json.meta"));
    Run.of("cat", folder + "/d").fails("shard.00001.json", "missing");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bullet_train cat test_tube", "invoices labels photos receipts"})
  void classesMayHaveSuchNamesByChance(String names) {
    List<String> classes = List.of(names.split(" "));
    classes.forEach(name -> images("d/" + name + "/1.png"));
    assertThat(ImageFolder.of(folder + "/d").classes()).isEqualTo(classes);
    assertThat(cat(folder + "/d", "--split", "train")).hasSameSizeAs(classes);
  }

  @Test
  void aQuestionInAHeaderIsNoProse() {
    assertThat(cat(write("a.txt", "id\tHow do you like it?\na\tgood\nb\tbad\n"))).hasSize(2);
  }

  @Test
  void theFoldersOfPartsAndOfMasksAreNoClasses() {
    images(
        "p/train/ant/1.png",
        "p/train/bee/1.png",
        "p/val/bee/2.png",
        "m/images/1.png",
        "m/masks/1.png",
        "one/images/1.png");
    assertThatThrownBy(() -> ImageFolder.of(folder + "/p").dataset())
        .hasMessageContaining("parts of a data set");
    assertThat(cat(folder + "/p", "--split", "validation"))
        .singleElement()
        .asString()
        .contains("\"class\":\"bee\",\"label\":1");
    train(folder + "/m").fails("images and their masks");
    assertThat(
            ImageFolder.of(folder + "/m").withClasses(List.of("images", "masks")).dataset().count())
        .isEqualTo(2);
    assertThat(ImageFolder.of(folder + "/one").classes()).isEmpty();
    Run.of("verify", folder + "/p").ok();
  }

  @ParameterizedTest
  @CsvSource({
    "train, val",
    "Training, Test",
    "seg_train/seg_train, seg_test/seg_test",
    "train2017, val2017",
    "trainset, testset",
    "train_aug, val",
    "trn, val2018"
  })
  void aFolderTakesItsClassesFromTheTrainingFolder(String training, String other) {
    images(
        training + "/a/1.png",
        training + "/b/1.png",
        training + "/d/1.png",
        other + "/c/1.png",
        other + "/d/1.png");
    assertThat(ImageFolder.of(folder + "/" + other).classes()).containsExactly("a", "b", "d", "c");
  }

  @Test
  void anImageIsNotLostForItsName() {
    images("d/a/1.png", "d/b/no-extension");
    assertThat(ImageFolder.of(folder + "/d").classes()).containsExactly("a", "b");
    write("d/a/phone.HEIC", "\0\0\0\30ftypheic");
    Run.of("cat", folder + "/d").fails("phone.HEIC", "HEIF");
  }

  @Test
  void aTableBesideImagesGivesTheirColumns() throws IOException {
    images("hub/x/1.png", "hub/y/2.png", "flat/1.png", "flat/2.png");
    write("hub/metadata.csv", "file_name,label,size\ny/2.png,cat,7\nx/1.png,dog,8\n");
    write("flat.csv", "row,file,label\n1,2.png,4\n2,1.png,5\n");
    assertThat(cat(folder + "/hub").getFirst())
        .contains("\"label\":\"dog\",\"size\":8")
        .doesNotContain("class");
    assertThat(cat(folder + "/flat").getFirst()).contains("\"label\":5");
    assertThat(train(folder + "/hub").json().get("classes")).hasToString("[\"cat\",\"dog\"]");
    images("hub/x/3.png");
    Run.of("cat", folder + "/hub").fails("metadata.csv", "1 image(s) have no row", "3.png");
  }

  @Test
  void aFolderOfTwoFormatsNamesTheGlobsAndReadsTheOneThatIsNamed() {
    table("d/a.csv", "x", 2, i -> "" + i);
    write("d/b.jsonl", "{\"x\": 1}\n");
    Run.of("cat", folder + "/d").fails("*.csv is csv", "*.jsonl is jsonl");
    assertThat(cat(folder + "/d", "--format", "jsonl")).hasSize(1);
    assertThat(cat(folder + "/d", "--format", "csv")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"a.csv", "a.jsonl", "a.parquet", "a.tar", "a.tfrecord", "a.csv.gz", "a.jpg"})
  void aGitLfsPointerIsNamed(String name) {
    Run.of(
            "cat",
            write(name, "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n"))
        .fails(name, "Git LFS");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ant\nbee\nwasp\n",
        "hello there, friend\ngood day, sir\nso long, all\n",
        "It rained, so we left.\nIt cleared, so we stayed.\nNo more, he said.\n",
        "one two\nthree, four\nfive\n"
      })
  void plainTextKeepsItsFirstLine(String text) {
    Path file = write("a.txt", text + " \n\n");
    Run.of("cat", file).fails("plain text", "--format text");
    assertThat(cat(file, "--format", "text"))
        .isEqualTo(text.lines().map(line -> "{\"text\":\"" + line + "\"}").toList());
    assertThat(Run.of("index", file, "--format", "text").ok().out()).contains("3");
  }

  @Test
  void minusOneIsAClassOnlyInAScaleOrOnRequest() throws IOException {
    Path data = table("a.csv", "x,label", 40, i -> i % 7 + "," + (i % 4 - 1));
    train(data).fails("a.csv, line", "'-1'", "--task classify");
    assertThat(train(data, "--skip-corrupt").json().toString())
        .contains("\"classes\":[\"0\",\"1\",\"2\"]", "\"examples\":30");
    Path scale = table("b.csv", "x,label", 40, i -> i % 7 + "," + (i % 3 - 1));
    assertThat(
            Run.of("train", scale, "--epochs", 1, "--out", folder + "/scale").json().get("classes"))
        .hasSize(3);
  }

  @Test
  void predictGivesALineForEachRowAndRefusesAnEmptyColumn() {
    train(table("t.csv", "a,b,label", 60, i -> i % 5 + "," + i % 7 + "," + i % 2)).ok();
    Path run = folder.resolve("run");
    assertThat(
            Run.of("predict", run, write("new.csv", "a,b\n1,2\n,\n\n3,4\n,\n"), "--keep", "a")
                .ok()
                .out()
                .lines())
        .hasSize(4);
    Path lost = table("lost.csv", "a,b,label", 20, i -> i + ",," + i % 2);
    for (String command : List.of("predict", "evaluate")) {
      Run.of(command, run, lost).fails("'b' has no value in any of the 20", "--allow-empty b");
      Run.of(command, run, lost, "--allow-empty", "b").ok();
    }
    assertThat(Run.of("predict", run, write("one.csv", "a,b\n1,\n")).ok().err())
        .contains("'b' has no value");
  }

  @ParameterizedTest
  @CsvSource({"1700000000.5, 1000000", "1234567.89, 1", "52.5200001, 0.000001"})
  void convertRefusesToRoundWhatTellsValuesApart(BigDecimal first, BigDecimal step) {
    Path data =
        table(
            "a.csv",
            "v",
            100,
            i -> first.add(step.multiply(BigDecimal.valueOf(i))).toPlainString());
    Run.of("convert", data, "--out", folder + "/out").fails("'v'", "--type v=text");
    assertThat(DataFile.of(folder + "/out").walk())
        .noneMatch(file -> file.name().contains("tfrecord"));
    Run.of("convert", data, "--out", folder + "/out", "--type", "v=text").ok();
    assertThat(cat(folder + "/out")).doesNotHaveDuplicates().hasSize(100);
    Run.of("convert", data, "--out", folder + "/rounded", "--type", "v=float32").ok();
  }

  @Test
  void aRunGoesOnWithACopyOfItsDataAndNotWithOtherData() throws IOException {
    Path data = table("a.csv", "x,label", 60, i -> i % 7 + "," + i % 2);
    Run.of("train", data, "--steps", 1, "--out", folder + "/run").ok();
    Files.setLastModifiedTime(data, FileTime.fromMillis(0));
    assertThat(
            Run.of("train", data, "--steps", 2, "--out", folder + "/run")
                .json()
                .get("resumed_from_step")
                .asInt())
        .isOne();
    table("a.csv", "x,label", 60, i -> (i == 30 ? 9 : i % 7) + "," + i % 2);
    Run.of("train", data, "--steps", 3, "--out", folder + "/run").fails("other data");
  }

  @Test
  void anErrorShowsNoClassName() {
    assertThat(Run.of("cat", write("a.csv", "x\n1\n"), "--encoding", "klingon").err())
        .contains("klingon")
        .doesNotContain("java.", "Exception");
  }
}
