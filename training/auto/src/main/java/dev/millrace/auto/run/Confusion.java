package dev.millrace.auto.run;

import dev.millrace.Dataset;
import dev.millrace.Pair;
import dev.millrace.auto.infer.Target;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.Trainer;
import java.util.HashMap;
import java.util.Map;

/// Counts which classes a model takes for which.
public final class Confusion {
  /// Enough examples for a clear picture, and few enough to take much less time than an epoch.
  private static final int MOST_EXAMPLES = 20_000;

  private Confusion() {}

  /// Returns the count for each true and predicted class, or none if the label is a number.
  public static Map<Pair<Integer, Integer>, Long> of(
      Trainer trainer, Dataset<Row> rows, Target target, int batchSize) {
    var counts = new HashMap<Pair<Integer, Integer>, Long>();
    rows.take(target.isClassifier() ? MOST_EXAMPLES : 0)
        .batch(batchSize)
        .prefetch()
        .forEach(batch -> {
          FloatTensor outputs = trainer.predict(batch);
          FloatTensor labels = batch.get(target.name()).toFloats();
          for (int i = 0; i < batch.size(); i++) {
            counts.merge(
                new Pair<>((int) labels.get(i), TrainedModel.likeliest(outputs.slice(i).toArray())),
                1L,
                Long::sum);
          }
        });
    return counts;
  }
}
