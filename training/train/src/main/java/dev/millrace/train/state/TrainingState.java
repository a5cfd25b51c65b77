package dev.millrace.train.state;

import dev.millrace.InputCheckpoint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.metric.Sums;
import java.util.List;

/// All that a training run needs in order to resume.
///
/// @param identity identifies the model, the label and the options that change the result
/// @param stepsInEpoch how many steps the epoch under way has taken
/// @param inputs one input checkpoint for all workers, or one for each if they have pipelines of
///   their own
/// @param sample one row of zeros, with the features' types and shapes
/// @param variables the weights and the optimizer's variables
/// @param bestWeights the weights of the best epoch, if they are to be restored at the end
/// @param sums what the metrics of the epoch under way are computed from
public record TrainingState(
    String identity,
    EpochProgress progress,
    long stepsInEpoch,
    List<EpochResult> history,
    List<InputCheckpoint> inputs,
    Batch<Row> sample,
    List<Tensor> variables,
    List<FloatTensor> bestWeights,
    Sums sums) {}
