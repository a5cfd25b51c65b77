package dev.millrace.auto.infer;

import dev.millrace.Dataset;
import dev.millrace.auto.survey.Survey;
import dev.millrace.auto.survey.SurveyParts;
import dev.millrace.engine.group.WorkerGroup;
import dev.millrace.format.table.DataSource;
import dev.millrace.image.format.ImageTable;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.train.engine.inputs.Encoding;
import dev.millrace.train.state.TrainingValues;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/// What is to be learnt from some data.
///
/// @param features the names of the features that the model reads
/// @param image the shape of the image that the model reads, if it reads one
/// @param rows gives the model's rows from the training data, or from other data of the same kind
public record InferredProblem(
    long examples,
    Target target,
    List<String> features,
    List<Encoding> inputs,
    Optional<Shape> image,
    List<FeatureUse> uses,
    TrainingValues values,
    BiFunction<DataSource, RowChoice, Dataset<Row>> rows) {
  /// Infers the problem. Unless the data is a folder of images, the workers of `group` together
  /// read all of it, and each calls `onRecord` after each record.
  public static InferredProblem of(
      DataSource data,
      Choices choices,
      Encoder encoder,
      BadRecords bad,
      WorkerGroup group,
      Runnable onRecord) {
    if (data.table() instanceof ImageTable images) {
      return new ImageProblem(data, images, choices).infer();
    }
    Survey survey =
        SurveyParts.of(
            data,
            choices.hasStoredColumns(),
            group,
            rows ->
                Survey.of(
                    data,
                    bad.handle(rows),
                    name ->
                        choices.hasStoredColumns()
                            || name.equals(
                                choices.label() != null ? choices.label() : data.usualLabel()),
                    onRecord));
    return new RecordProblem(data, choices, encoder, survey).infer();
  }

  /// Fails unless `validation` is in the format of `training`.
  public static void requireSameFormat(DataSource training, DataSource validation) {
    if (!validation.format().name().equals(training.format().name())) {
      throw validation.failure(
          "the validation data is "
              + validation.format().name()
              + ", but the training data is "
              + training.format().name());
    }
  }
}
