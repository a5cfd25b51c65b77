package dev.millrace.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.Dataset;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.fuzz.Memory;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedFolderTest {
  private static final Feature<FloatTensor> LABEL = Feature.floats("label");
  private static final Model MODEL =
      Sequential.of(Layer.dense(1)).compile(Optimizer.adam(0.1), Loss.MEAN_SQUARED_ERROR);
  private static final Dataset<Batch<Row>> BATCHES =
      Dataset.of(Row.of(Feature.floats("x"), FloatTensor.scalar(1), LABEL, FloatTensor.scalar(9)))
          .batch(1);
  @TempDir Path folder;

  private static void fit(Fit fit) {
    try (Trainer trainer = Strategy.oneDevice().trainer(MODEL)) {
      trainer.fit(BATCHES, LABEL, fit);
    }
  }

  @Test
  void aSecondFitIntoOneFolderIsRefusedUntilTheFirstEnds() {
    Fit saving = Fit.epochs(1).checkpoints(folder.toString());
    var refusal = new AtomicReference<Throwable>();
    fit(
        saving.onStep(_ ->
            refusal.set(
                CompletableFuture.supplyAsync(() -> catchThrowable(() -> fit(saving))).join())));
    assertThat(refusal.get())
        .isInstanceOf(StorageException.class)
        .hasMessageContaining("another run");
    fit(saving);
    assertThat(DataFile.of(folder).walk()).extracting(DataFile::name).containsExactly("step-1");
  }

  @Test
  void anExportToABucketThatFailsAtAnyWriteLeavesAWholeModel() {
    String model = "memory://bucket/model";
    try (Trainer trainer = Strategy.oneDevice().trainer(MODEL)) {
      trainer.fit(BATCHES, LABEL, Fit.epochs(1));
      trainer.export(model);
      List<String> files = DataFile.of(model).walk().stream().map(DataFile::path).toList();
      FloatTensor before = trainer.predict(BATCHES.first());
      trainer.fit(BATCHES, LABEL, Fit.epochs(1));
      int writes = 0;
      // Each export starts from what the one before it left.
      for (boolean failed = true; failed; writes++) {
        Memory.CHANGES_LEFT.set(writes);
        failed = catchThrowable(() -> trainer.export(model)) != null;
        Memory.CHANGES_LEFT.set(Integer.MAX_VALUE);
        try (Predictor loaded = Predictor.load(model)) {
          assertThat(loaded.predict(BATCHES.first()))
              .isIn(trainer.predict(BATCHES.first()), failed ? before : null);
        }
      }
      assertThat(writes).isGreaterThan(2 * files.size());
      assertThat(DataFile.of(model).walk()).map(DataFile::path).isEqualTo(files);
    } finally {
      DataFile.of(model).walk().forEach(DataFile::delete);
    }
  }
}
