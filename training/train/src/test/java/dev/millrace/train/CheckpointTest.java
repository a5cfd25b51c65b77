package dev.millrace.train;

import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Activation.SOFTMAX;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Layer.dropout;
import static dev.millrace.train.TrainerTest.LABEL;
import static dev.millrace.train.TrainerTest.classifier;
import static dev.millrace.train.TrainerTest.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.storage.DataFile;
import dev.millrace.tensor.FloatTensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckpointTest {
  private static final Model MODEL =
      classifier(dense(4, RELU), Layer.batchNormalization(), dropout(0.2), dense(2, SOFTMAX));

  @TempDir Path folder;

  /// Returns the weights, and each epoch's scores.
  private static List<Object> train(Model model, int rows, Fit fit) {
    try (Trainer trainer = Strategy.oneDevice().trainer(model)) {
      List<Epoch> history =
          trainer.fit(
              rows(rows, 4).shuffle(9).batch(8).prefetch(),
              LABEL,
              fit.validation(rows(9, 4).batch(4)));
      return List.of(trainer.weights(), history.toString());
    }
  }

  private Map<String, String> files() {
    return DataFile.of(folder).walk().stream()
        .collect(Collectors.toMap(DataFile::name, file -> file.stat().version()));
  }

  @Test
  void aRunThatStopsAfterAnyStepEndsAsOneThatNeverStopped() {
    for (Fit fit : List.of(epochs(3), epochs(4).stepsPerEpoch(3))) {
      String checkpoints = folder + "/" + fit.settings(false).epochs();
      for (int step = 1; step < 10; step++) {
        train(MODEL, 30, fit.maxSteps(step).checkpoints(checkpoints));
      }
      assertThat(train(MODEL, 30, fit.checkpoints(checkpoints))).isEqualTo(train(MODEL, 30, fit));
      assertThat(DataFile.of(checkpoints).list()).hasSize(3);
    }
  }

  @Test
  void aDamagedCheckpointGivesWayToTheOneBefore() throws IOException {
    Fit fit = epochs(2).checkpoints(folder.toString()).checkpointEvery(3);
    List<Object> whole = train(MODEL, 30, fit);
    assertThat(files().keySet()).containsOnly("step-3", "step-6", "step-8");
    byte[] sound = Files.readAllBytes(folder.resolve("step-8"));
    for (int at : new int[] {0, 5, 40, sound.length / 2, sound.length - 1}) {
      byte[] flipped = sound.clone();
      flipped[at] ^= 1;
      for (byte[] damaged : List.of(flipped, Arrays.copyOf(sound, at))) {
        Files.write(folder.resolve("step-8"), damaged);
        var resumed = new AtomicLong();
        assertThat(train(MODEL, 30, fit.onResume(progress -> resumed.set(progress.step()))))
            .isEqualTo(whole);
        assertThat(resumed).hasValue(6);
      }
    }
    DataFile.of(folder.toString()).list().forEach(file -> file.write(new byte[9]));
    assertThatThrownBy(() -> train(MODEL, 30, fit))
        .hasMessageContaining("every checkpoint here is damaged");
  }

  @Test
  void aLaterReleasesCheckpointIsNeverPassedOver() throws IOException {
    var saved = new ArrayList<Long>();
    Fit fit = epochs(2).checkpoints(folder.toString()).checkpointEvery(3);
    train(MODEL, 30, fit.onCheckpoint(progress -> saved.add(progress.step())));
    assertThat(saved).containsExactly(3L, 6L, 8L);
    byte[] later = Files.readAllBytes(folder.resolve("step-8"));
    for (int version : new int[] {2, 3, 200}) {
      later[0] = (byte) version;
      Files.write(folder.resolve("step-8"), later);
      assertThatThrownBy(() -> train(MODEL, 30, fit))
          .hasMessageContainingAll("step-8", "a later release");
      assertThat(folder.resolve("step-8")).hasBinaryContent(later);
    }
  }

  @Test
  void aFinishedRunAnotherModelAndOtherDataChangeNothing() {
    Fit fit = epochs(2).checkpoints(folder.toString());
    List<Object> whole = train(MODEL, 30, fit);
    Map<String, String> before = files();
    assertThat(train(MODEL, 30, fit)).isEqualTo(whole);
    assertThatThrownBy(() -> train(classifier(dense(2, SOFTMAX)), 30, fit))
        .hasMessageContaining("of another model: dense(4, RELU)");
    assertThatThrownBy(() -> train(MODEL.withSeed(1), 30, fit)).hasMessageContaining("seed 0");
    assertThatThrownBy(() -> train(MODEL, 31, fit))
        .hasMessageContaining("differs at 'elements'. Nothing was changed");
    assertThat(files()).isEqualTo(before);
  }

  @Test
  void theSampleOfVersionOneOpens() throws IOException {
    train(MODEL, 30, epochs(2).maxSteps(6).checkpoints(folder + "/s"));
    Files.copy(Path.of("src/test/resources/version-1.millrace-training"), folder.resolve("step-6"));
    var steps = new ArrayList<Long>();
    List<Object> resumed =
        train(
            MODEL,
            30,
            epochs(2)
                .checkpoints(folder.toString())
                .onStep(progress -> steps.add(progress.step())));
    assertThat(steps).containsExactly(7L, 8L);
    Workers.assertClose(
        resumed.getFirst(),
        ((List<?>) train(MODEL, 30, epochs(2)).getFirst())
            .stream().map(FloatTensor.class::cast).toList());
  }

  /// Trains, and prints each step's number.
  static final class Child {
    public static void main(String[] args) {
      Fit fit = epochs(150).checkpoints(args[0]).checkpointEvery(Long.parseLong(args[1]));
      train(MODEL, 30, fit.onStep(progress -> System.out.println(progress.step())));
    }
  }

  private void stop(String signal, int every, int afterSteps) throws Exception {
    Process child = Workers.start(Child.class, folder, every);
    try {
      assertThat(child.inputReader().lines().limit(afterSteps).count()).isEqualTo(afterSteps);
      Workers.signal(signal, child);
      assertThat(child.waitFor()).isEqualTo(signal.equals("KILL") ? 137 : 143);
    } finally {
      child.destroyForcibly();
    }
  }

  @Test
  void sigtermSavesAndSigkillLosesNothing() throws Exception {
    stop("TERM", 1_000_000, 3);
    assertThat(files()).hasSize(1);
    // With a checkpoint at every step, most of the time goes to writing them.
    for (int afterSteps : new int[] {5, 11, 2}) {
      stop("KILL", 1, afterSteps);
    }
    assertThat(train(MODEL, 30, epochs(150).checkpoints(folder.toString())))
        .isEqualTo(train(MODEL, 30, epochs(150)));
    assertThat(files().keySet()).allMatch(name -> name.startsWith("step-"));
  }
}
