package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PredictTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  @TempDir Path folder;

  private static List<JsonNode> lines(Run run) throws IOException {
    return JSON.readerFor(JsonNode.class).<JsonNode>readValues(run.ok().out()).readAll();
  }

  @Test
  void predictionsOnCsvAndRecordsScoreAsValidationDid() throws IOException {
    Path held = TrainCommandTest.table(folder.resolve("eval.csv"), 200);
    double accuracy =
        Run.of(
                "train",
                TrainCommandTest.table(folder.resolve("a.csv"), 500),
                "--validation",
                held,
                "--epochs",
                2,
                "--out",
                folder + "/run")
            .json()
            .get("validation_accuracy")
            .asDouble();
    Run.of("convert", held, "--out", folder + "/records").ok();
    for (Object data : List.of(held, folder + "/records")) {
      List<JsonNode> lines =
          lines(
              Run.of(
                  "predict",
                  folder + "/run/saved_model/",
                  data,
                  "--keep",
                  "id",
                  "--keep",
                  "label",
                  "--batch-size",
                  7));
      assertThat(lines.get(199).get("id").asText()).isEqualTo("row199");
      assertThat(
              lines.stream()
                      .filter(line -> line.get("label").equals(line.get("prediction")))
                      .count()
                  / 200.0)
          .isEqualTo(accuracy);
      assertThat(
              lines.getFirst().at("/probabilities/no").asDouble()
                  + lines.getFirst().at("/probabilities/yes").asDouble())
          .isCloseTo(1, within(1e-6));
      Run.of("predict", folder + "/run", data, "--keep", "lable").fails("did you mean 'label'?");
    }
    Run.of(
            "predict",
            folder + "/run",
            Files.writeString(folder.resolve("few.csv"), "size,age,price\n1,2,3\n"))
        .fails("few.csv", "no column 'colour name'");
    Run.of("predict", folder + "/absent", held).fails("there is no model here");
  }

  @Test
  void csvOutputKeepsTextAsText() throws IOException {
    Path csv =
        Files.writeString(
            folder.resolve("a.csv"),
            "id,x,label\n" + "\"=1+\"\"a\"\",\",-1,@no\n007,1,yes\n".repeat(100));
    Run.of("train", csv, "--exclude", "id", "--out", folder + "/run").ok();
    assertThat(
            Run.of(
                    "predict",
                    folder + "/run",
                    csv,
                    "--keep",
                    "id",
                    "--keep",
                    "x",
                    "--output-format",
                    "csv")
                .ok()
                .out()
                .lines()
                .limit(3)
                .map(line -> line.replaceAll(",\\d\\.[-\\dE]+", ",p")))
        .containsExactly(
            "\"id\",\"x\",\"prediction\",\"probability @no\",\"probability yes\"",
            "\"'=1+\"\"a\"\",\",-1,\"'@no\",p,p",
            "007,1,\"yes\",p,p");
  }

  @Test
  void whatWasMissingInTrainingIsMissingInPrediction() throws IOException {
    Run.of(
            "train",
            Files.writeString(
                folder.resolve("a.csv"), "x,y,label\n" + "-999,1,a\n1,1,b\n2,1,b\n".repeat(50)),
            "--missing",
            "-999",
            "--out",
            folder + "/run")
        .ok();
    List<JsonNode> lines =
        lines(
            Run.of(
                "predict",
                folder + "/run",
                Files.writeString(folder.resolve("b.csv"), "x,y\n-999,1\n,1\n")));
    assertThat(lines.get(0)).isEqualTo(lines.get(1));
  }

  @Test
  void imageFilesArePredictedByName() throws IOException {
    Path photos = CommandsTest.photos(folder);
    Run.of("train", photos, "--steps", 30, "--batch-size", 5, "--out", folder + "/run").ok();
    assertThat(lines(Run.of("predict", folder + "/run", photos)))
        .isNotEmpty()
        .allMatch(line ->
            line.get("file").asText().contains("/" + line.get("prediction").asText() + "/"));
  }
}
