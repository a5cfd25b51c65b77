package dev.millrace.train.storage;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.InputCheckpoint;
import dev.millrace.error.DataException;
import dev.millrace.stored.ElementCodec;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.metric.Sums;
import dev.millrace.train.state.EpochProgress;
import dev.millrace.train.state.EpochResult;
import dev.millrace.train.state.ScoreSums;
import dev.millrace.train.state.TrainingState;
import java.nio.DoubleBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Turns a [TrainingState] into frames of bytes, and back. The order of the fields is part of the
/// stored format.
///
/// The first frame is a manifest with everything but the tensors. Then each tensor has a frame of
/// its own.
public final class CheckpointCodec {
  private CheckpointCodec() {}

  static Stream<byte[]> encode(TrainingState state) {
    List<Object> manifest =
        List.of(
            state.identity(),
            encode(state.progress(), null),
            state.stepsInEpoch(),
            state.history().stream()
                .map(epoch -> encode(epoch.training(), epoch.validation()))
                .toList(),
            state.inputs().stream().map(InputCheckpoint::toBytes).toList(),
            state.sample(),
            (long) state.variables().size(),
            (long) state.bestWeights().size(),
            state.sums().toBytes(),
            state.history().stream()
                .flatMap(epoch ->
                    Stream.of(
                        epoch.training().score(),
                        requireNonNullElse(epoch.validation(), ScoreSums.NONE)))
                .map(CheckpointCodec::encodeResults)
                .toList());
    return Stream.concat(
            Stream.of(manifest),
            Stream.concat(state.variables().stream(), state.bestWeights().stream()))
        .map(ElementCodec::toBytes);
  }

  private static DoubleTensor encode(EpochProgress progress, @Nullable ScoreSums validation) {
    DoubleStream counts =
        LongStream.of(progress.epoch(), progress.step(), progress.nanos(), progress.waitNanos())
            .asDoubleStream();
    DoubleStream scores =
        Stream.concat(Stream.of(progress.score()), Stream.ofNullable(validation))
            .flatMapToDouble(score -> DoubleStream.of(score.toNumbers()));
    return DoubleTensor.wrap(DoubleStream.concat(counts, scores).toArray());
  }

  private static List<Object> encodeResults(ScoreSums score) {
    return score.results().entrySet().stream()
        .<Object>flatMap(result -> Stream.of(result.getKey(), result.getValue()))
        .toList();
  }

  private static Map<String, Double> decodeResults(Object stored) {
    var results = new LinkedHashMap<String, Double>();
    for (Iterator<?> items = ((List<?>) stored).iterator(); items.hasNext(); ) {
      results.put((String) items.next(), (Double) items.next());
    }
    return results;
  }

  private static List<EpochResult> withResults(List<EpochResult> history, Iterator<?> stored) {
    var all = new ArrayList<EpochResult>();
    for (EpochResult epoch : history) {
      EpochProgress training = epoch.training().withResults(decodeResults(stored.next()));
      Map<String, Double> validation = decodeResults(stored.next());
      all.add(
          new EpochResult(
              training,
              epoch.validation() == null ? null : epoch.validation().withResults(validation)));
    }
    return all;
  }

  /// Reads frames. Any runtime exception means that they are not a checkpoint.
  @SuppressWarnings("unchecked") // The sample's rows are checked as they are read.
  public static TrainingState decode(List<byte[]> frames) {
    Iterator<?> manifest = ((List<?>) ElementCodec.fromBytes(frames.getFirst())).iterator();
    var identity = (String) manifest.next();
    EpochProgress progress = decodeEpoch(manifest.next()).training();
    long stepsInEpoch = (Long) manifest.next();
    List<EpochResult> history =
        ((List<?>) manifest.next()).stream().map(CheckpointCodec::decodeEpoch).toList();
    List<InputCheckpoint> inputs =
        ((List<?>) manifest.next())
            .stream().map(bytes -> InputCheckpoint.fromBytes((byte[]) bytes)).toList();
    var sample = (Batch<Row>) manifest.next();
    int variableCount = Math.toIntExact((Long) manifest.next());
    long bestWeightCount = (Long) manifest.next();
    // The manifests of release 0.1.0 end here.
    Sums sums = Sums.total(manifest.hasNext() ? List.of((byte[]) manifest.next()) : List.of());
    history =
        manifest.hasNext() ? withResults(history, ((List<?>) manifest.next()).iterator()) : history;
    if (frames.size() != 1 + variableCount + bestWeightCount) {
      throw new DataException("the file is cut short");
    }
    List<Tensor> tensors =
        frames.stream().skip(1).map(frame -> (Tensor) ElementCodec.fromBytes(frame)).toList();
    return new TrainingState(
        identity,
        progress,
        stepsInEpoch,
        history,
        inputs,
        sample,
        tensors.subList(0, variableCount),
        tensors.stream().skip(variableCount).map(FloatTensor.class::cast).toList(),
        sums);
  }

  private static EpochResult decodeEpoch(Object stored) {
    var numbers = DoubleBuffer.wrap(((DoubleTensor) stored).toArray());
    var training =
        new EpochProgress(
            (long) numbers.get(),
            (long) numbers.get(),
            (long) numbers.get(),
            (long) numbers.get(),
            ScoreSums.read(numbers));
    return new EpochResult(training, numbers.hasRemaining() ? ScoreSums.read(numbers) : null);
  }
}
