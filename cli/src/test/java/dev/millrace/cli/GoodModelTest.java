package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.tensor.DoubleTensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// The defaults of `train`, its options for a better model, and `evaluate`.
class GoodModelTest {
  @TempDir Path folder;

  /// Two columns of codes decide the label, with some noise.
  private Path table(String name, int rows) throws IOException {
    var random = new Random(rows);
    return Files.write(
        folder.resolve(name),
        Stream.concat(
                Stream.of("shop,role,size,sample_weight,label"),
                Stream.generate(
                        () -> {
                          int shop = random.nextInt(40);
                          int role = random.nextInt(6);
                          boolean granted =
                              Integer.bitCount(shop) % 2 + role % 2 + 0.3 * random.nextGaussian()
                                  > 1.5;
                          return (117_001 + 613 * shop)
                              + ",r"
                              + role
                              + ","
                              + random.nextFloat()
                              + ","
                              + (1 + shop % 3)
                              + ","
                              + (granted ? "yes" : "no");
                        })
                    .limit(rows))
            .toList());
  }

  private Run train(Path data, String out, Object... options) {
    return Run.of(
        Stream.concat(Stream.of("train", data, "--out", folder.resolve(out)), Stream.of(options))
            .toArray());
  }

  @Test
  void theDefaultsHoldRowsOutStopAndLearnCodes() throws IOException {
    Path data = table("a.csv", 2000);
    Run run = train(data, "run");
    assertThat(run.ok().err())
        .contains("holding out", "stops by itself", "codes", "--weight sample_weight")
        .doesNotContain("always guessing");
    JsonNode metrics = run.json();
    assertThat(metrics.get("stopped_early").asBoolean()).isTrue();
    assertThat(metrics.get("best_epoch").asInt()).isLessThan(metrics.get("epochs").asInt());
    assertThat(metrics.get("examples").asInt())
        .isEqualTo(metrics.get("epochs").asInt() * (2000 - metrics.get("held_out").asInt()));
    assertThat(train(data, "run").ok().err()).contains("finished already");

    Path moved = Files.move(folder.resolve("run/saved_model"), folder.resolve("elsewhere"));
    JsonNode scores = Run.of("evaluate", moved, table("b.csv", 500), "--json").json();
    assertThat(scores.fieldNames())
        .toIterable()
        .contains("examples", "loss", "baseline", "accuracy", "auc", "precision", "recall", "f1");
    assertThat(scores.get("auc").asDouble()).isGreaterThan(0.95);
    long right =
        Run.of("predict", moved, folder.resolve("b.csv"), "--keep", "label")
            .ok()
            .out()
            .lines()
            .filter(line -> line.matches(".\"label\":(\"\\w+\"),\"prediction\":\\1.*"))
            .count();
    assertThat(scores.get("accuracy").asDouble())
        .isEqualTo(right / 500.0)
        .isGreaterThan(scores.at("/baseline/accuracy").asDouble());
    assertThat(folder.resolve("run/report.html"))
        .content()
        .contains(
            "baseline",
            "ROC curve",
            "Precision-recall curve",
            "Scores for each class",
            "The features that matter")
        .doesNotContain("117001");
  }

  @Test
  void aModelThatLearntNothingIsCalledSo() throws IOException {
    Run run =
        train(
            table("a.csv", 1000),
            "run",
            "--exclude",
            "shop",
            "--exclude",
            "role",
            "--exclude",
            "sample_weight",
            "--epochs",
            2);
    assertThat(run.ok().err())
        .contains("better than always guessing the commonest class")
        .doesNotContain("holding out");
    assertThat(run.json().get("examples").asInt()).isEqualTo(2000);
    assertThat(Run.of("evaluate", folder + "/run", folder + "/a.csv").ok().err())
        .contains("always guessing");
  }

  @Test
  void amountsGetTheirOwnMetrics() throws IOException {
    Path data = table("a.csv", 600);
    JsonNode metrics =
        train(
                data,
                "run",
                "--label",
                "sample_weight",
                "--task",
                "regress",
                "--validation-split",
                0.25,
                "--epochs",
                8,
                "--monitor",
                "mae",
                "--hidden",
                "16,8",
                "--learning-rate",
                0.01,
                "--categorical",
                "shop")
            .json();
    assertThat(metrics.get("validation_r2").asDouble()).isGreaterThan(0.9);
    JsonNode scores = Run.of("evaluate", folder + "/run", data, "--json").json();
    assertThat(scores.get("rmse").asDouble())
        .isBetween(scores.get("mae").asDouble(), scores.at("/baseline/rmse").asDouble() / 3);
    assertThat(folder.resolve("run/report.html")).content().contains("Residuals");
    assertThat(train(data, "other", "--monitor", "r2").err())
        .contains("--monitor takes one of", "auc");
  }

  @Test
  void balancedClassesFindMoreOfTheRareOne() throws IOException {
    Path data = table("a.csv", 1000);
    double plain =
        train(data, "plain", "--epochs", 2, "--exclude", "shop", "--exclude", "role")
            .json()
            .get("recall")
            .asDouble();
    assertThat(
            train(
                    data,
                    "balanced",
                    "--epochs",
                    2,
                    "--exclude",
                    "shop",
                    "--exclude",
                    "role",
                    "--class-weights",
                    "balanced")
                .json()
                .get("recall")
                .asDouble())
        .isGreaterThan(plain + 0.2);
  }

  private float[] probabilities(String out) {
    return DoubleTensor.of(
            Run.of(
                    "predict",
                    folder.resolve(out),
                    folder.resolve("a.csv"),
                    "--output-format",
                    "csv")
                .ok()
                .out()
                .lines()
                .skip(1)
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(',') + 1)))
                .toArray())
        .toFloats()
        .toArray();
  }

  @Test
  void replicasAndAResumeGiveTheSameModelAndMetrics() throws IOException {
    Path data = table("a.csv", 514);
    JsonNode one = train(data, "one", "--weight", "sample_weight", "--epochs", 2).json();
    JsonNode three =
        train(data, "three", "--weight", "sample_weight", "--epochs", 2, "--replicas", 3).json();
    train(data, "resumed", "--weight", "sample_weight", "--steps", 25).ok();
    JsonNode resumed = train(data, "resumed", "--weight", "sample_weight", "--epochs", 2).json();
    assertThat(one.get("features").toString()).doesNotContain("sample_weight");
    assertThat(probabilities("three")).containsExactly(probabilities("one"), within(1e-4f));
    assertThat(probabilities("resumed")).isEqualTo(probabilities("one"));
    assertThat(three.get("auc").asDouble()).isCloseTo(one.get("auc").asDouble(), within(1e-4));
    assertThat(resumed.get("auc")).isEqualTo(one.get("auc"));
  }

  @Test
  void badRecordsAreSkippedOnRequestAndNamedOnce() throws IOException {
    Path data =
        Files.writeString(
            table("a.csv", 100), "1,2\n117001,r1,0.5,1,\n", StandardOpenOption.APPEND);
    train(data, "run", "--epochs", 2).fails("line 102");
    Run run = train(data, "run", "--epochs", 2, "--skip-corrupt");
    assertThat(run.json().get("examples").asInt()).isEqualTo(200);
    assertThat(run.err())
        .containsOnlyOnce("line 102")
        .containsOnlyOnce("line 103")
        .contains("skipped 2 bad record(s)");
  }

  @Test
  void imagesAreAugmentedInTrainingAlone() throws IOException {
    String images = FormatSamples.all().getLast().write(folder.resolve("images"));
    JsonNode metrics =
        train(Path.of(images), "run", "--augment", "--epochs", 30, "--validation-split", 0.4)
            .json();
    assertThat(metrics.get("validation_accuracy").asDouble()).isEqualTo(1);
    assertThat(
            Run.of("evaluate", folder + "/run", images, "--json").json().get("accuracy").asDouble())
        .isEqualTo(1);
    String fashion = Run.ROOT + "/data/fashion-mnist/test-*";
    assertThat(
            train(Path.of(fashion), "augmented", "--model", "mlp", "--augment", "--steps", 3)
                .json()
                .get("loss"))
        .isNotEqualTo(
            train(Path.of(fashion), "plain", "--model", "mlp", "--steps", 3).json().get("loss"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"version-1-keras", "version-2-keras"})
  void aKerasExportOfEachReleaseStillTrains(String export) throws IOException {
    Path data =
        Files.write(
            folder.resolve("a.csv"),
            Stream.concat(
                    Stream.of("x,label"),
                    IntStream.range(0, 64).mapToObj(i -> (i % 2 - 0.5) + "," + i % 2))
                .toList());
    assertThat(
            train(data, "run", "--model", "src/test/resources/" + export, "--epochs", 20)
                .json()
                .get("accuracy")
                .asDouble())
        .isEqualTo(1);
    assertThat(
            Run.of("predict", folder + "/run", data).ok().out().lines().findFirst().orElseThrow())
        .contains("\"prediction\":\"0\"", "probabilities");
  }
}
