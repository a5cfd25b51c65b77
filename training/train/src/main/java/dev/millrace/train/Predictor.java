package dev.millrace.train;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.error.DataException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.state.ModelNotes;
import dev.millrace.train.state.OutputScoring;
import dev.millrace.train.storage.SavedModelFolder;
import dev.millrace.train.tensorflow.LoadedModel;
import dev.millrace.train.tensorflow.TensorCopies;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/// A SavedModel, loaded to predict with. It is thread-safe, and the caller closes it.
///
/// ```java
/// try (var model = Predictor.load("run/saved_model")) {
///   FloatTensor probabilities = model.predict(batch);
/// }
/// ```
///
/// Each input of the `serving_default` signature reads the feature of its name.
public final class Predictor implements AutoCloseable {
  private final LoadedModel model;
  private final ModelNotes notes;
  private volatile boolean closed;

  private Predictor(LoadedModel model, ModelNotes notes) {
    this.notes = notes;
    this.model = model;
  }

  /// Loads the model in a folder of any storage.
  ///
  /// @throws dev.millrace.error.StorageException if there is none, or it is damaged
  public static Predictor load(String folder) {
    Path copy = SavedModelFolder.download(DataFile.of(folder));
    try {
      ModelNotes notes = ModelNotes.of(DataFile.of(folder));
      return new Predictor(LoadedModel.load(copy, folder, List.of(), notes.padsWithNaN()), notes);
    } finally {
      SavedModelFolder.delete(copy);
    }
  }

  /// Returns the names, types and shapes of the inputs, for one example. A size that may vary is 0.
  public List<Feature<?>> inputs() {
    return new TreeMap<>(model.signature("serving_default").getInputsMap())
        .entrySet().stream()
            .<Feature<?>>map(input ->
                Feature.of(
                    input.getKey(),
                    TensorCopies.typeOf(input.getValue().getDtype()),
                    input.getValue().getTensorShape().getDimList().stream()
                        .skip(1)
                        .mapToInt(dim -> (int) Math.max(0, dim.getSize()))
                        .toArray()))
            .toList();
  }

  /// Returns the output for each row of a batch.
  public FloatTensor predict(Batch<Row> batch) {
    return predict(batch, "");
  }

  private FloatTensor predict(Batch<Row> batch, String label) {
    if (closed) {
      throw new IllegalStateException(
          "the predictor is closed; a dataset of predictions is lazy, so read it before that");
    }
    return model.predict(requireRows(batch), label::equals);
  }

  /// Returns the output for each example, lazily, while this is open.
  public Dataset<FloatTensor> predict(Dataset<Batch<Row>> batches) {
    return each(batches, this::predict);
  }

  /// Returns the name of each class, or none if the export has no [names][Model#withClasses].
  public List<String> classes() {
    return notes.classes();
  }

  /// Returns every [Metric] that suits the model on epoch 0 of `batches`, with its baseline. The
  /// loss is the cross-entropy of classes, or the mean squared error of amounts.
  ///
  /// A label that is text is a class's [name][#classes], and a number is its index. A model that
  /// Millrace did not export is taken for a classifier if it has several outputs for one label.
  ///
  /// @throws DataException if there are no batches, or a label does not fit the model
  public Score evaluate(Dataset<Batch<Row>> batches, Feature<?> label) {
    if (batches.cardinality().isInfinite()) {
      throw new IllegalArgumentException("the dataset to evaluate on never ends; call take first");
    }
    var scoring = new OutputScoring(notes, label.name());
    try (DatasetIterator<Batch<Row>> pass = batches.iterator(0)) {
      pass.forEachRemaining(batch -> scoring.add(predict(batch, label.name()), batch));
    }
    return new Score(scoring.score());
  }

  static Batch<Row> requireRows(Batch<Row> batch) {
    if (batch.isEmpty()) {
      throw new DataException("a batch has no rows");
    }
    return batch;
  }

  static Dataset<FloatTensor> each(
      Dataset<Batch<Row>> batches, Function<Batch<Row>, FloatTensor> model) {
    return Dataset.unbatch(
        batches.map(batch -> {
          FloatTensor outputs = model.apply(batch);
          return IntStream.range(0, batch.size()).mapToObj(outputs::slice).toList();
        }));
  }

  /// Frees the model.
  @Override
  public void close() {
    closed = true;
    model.close();
  }
}
