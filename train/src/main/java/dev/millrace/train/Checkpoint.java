package dev.millrace.train;

import dev.millrace.InputCheckpoint;
import dev.millrace.error.DataException;
import dev.millrace.stored.ElementCodec;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.util.List;
import java.util.stream.Stream;

/// All that a training run needs to go on. Its frames are a manifest, and then one for each tensor.
///
/// @param identity what the model, the label and the options that change training must equal
/// @param progress that of the epoch under way
/// @param taken the steps of that epoch
/// @param inputs one input checkpoint for all workers, or one for each that has a pipeline of its
///   own
/// @param sample one row of zeros, with the features' types and shapes
/// @param best the weights of the best epoch, if they are to be restored
record Checkpoint(
    String identity,
    Progress progress,
    long taken,
    List<Epoch> history,
    List<InputCheckpoint> inputs,
    Batch<Row> sample,
    List<Tensor> state,
    List<FloatTensor> best) {
  Stream<byte[]> frames() {
    List<Object> manifest =
        List.of(
            identity,
            DoubleTensor.wrap(progress.numbers()),
            taken,
            history.stream().map(epoch -> DoubleTensor.wrap(epoch.numbers())).toList(),
            inputs.stream().map(InputCheckpoint::toBytes).toList(),
            sample,
            (long) state.size(),
            (long) best.size());
    return Stream.concat(Stream.of(manifest), Stream.concat(state.stream(), best.stream()))
        .map(ElementCodec::toBytes);
  }

  /// Reads frames. Any runtime exception means that they are no checkpoint.
  static Checkpoint of(List<byte[]> frames) {
    var manifest = (List<?>) ElementCodec.fromBytes(frames.getFirst());
    int states = Math.toIntExact((Long) manifest.get(6));
    if (frames.size() != 1 + states + (Long) manifest.get(7)) {
      throw new DataException("the file is cut short");
    }
    List<Tensor> tensors =
        frames.stream().skip(1).map(frame -> (Tensor) ElementCodec.fromBytes(frame)).toList();
    return new Checkpoint(
        (String) manifest.get(0),
        Progress.ofNumbers(((DoubleTensor) manifest.get(1)).toArray()),
        (Long) manifest.get(2),
        ((List<?>) manifest.get(3))
            .stream().map(epoch -> Epoch.ofNumbers(((DoubleTensor) epoch).toArray())).toList(),
        ((List<?>) manifest.get(4))
            .stream().map(input -> InputCheckpoint.fromBytes((byte[]) input)).toList(),
        Samples.cast(manifest.get(5)),
        tensors.subList(0, states),
        tensors.stream().skip(states).map(FloatTensor.class::cast).toList());
  }
}
