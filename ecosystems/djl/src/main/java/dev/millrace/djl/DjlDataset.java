package dev.millrace.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.translate.Batchifier;
import ai.djl.util.Progress;
import dev.millrace.Dataset;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BoolTensor;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.IntTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.tensor.UInt8Tensor;
import java.lang.ref.WeakReference;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Lets DJL train on a Millrace dataset, with any of its engines. Each of DJL's epochs is the
/// dataset's next.
///
/// ```java
/// EasyTrain.fit(trainer, 3, DjlDataset.of(batches, List.of(features), List.of(label)), null);
/// ```
///
/// PyTorch takes images with their channels first, which `channelsFirst()` of an image step gives.
public final class DjlDataset implements ai.djl.training.dataset.Dataset {
  private final Dataset<Batch<Row>> batches;
  private final List<Feature<?>> inputs;
  private final List<Feature<?>> labels;
  private volatile WeakReference<SuspendablePass> latest = new WeakReference<>(null);

  private DjlDataset(
      Dataset<Batch<Row>> batches, List<Feature<?>> inputs, List<Feature<?>> labels) {
    this.batches = batches;
    this.inputs = inputs;
    this.labels = labels;
  }

  /// Returns the dataset whose data and labels are these features of each batch, in this order.
  public static DjlDataset of(
      Dataset<Batch<Row>> batches,
      List<? extends Feature<?>> inputs,
      List<? extends Feature<?>> labels) {
    if (inputs.isEmpty()) {
      throw new IllegalArgumentException("there must be at least one input");
    }
    return new DjlDataset(batches, List.copyOf(inputs), List.copyOf(labels));
  }

  /// Returns a copy of a tensor of numbers or booleans, which `manager` owns.
  public static NDArray copyOf(Tensor tensor, NDManager manager) {
    var shape =
        new ai.djl.ndarray.types.Shape(
            IntStream.of(tensor.shape().toArray()).asLongStream().toArray());
    return switch (tensor) {
      case FloatTensor floats -> manager.create(floats.asBuffer(), shape);
      case DoubleTensor doubles -> manager.create(doubles.asBuffer(), shape);
      case IntTensor ints -> manager.create(ints.asBuffer(), shape);
      case LongTensor longs -> manager.create(longs.asBuffer(), shape);
      case UInt8Tensor bytes ->
          manager.create(bytes.asBuffer(), shape, ai.djl.ndarray.types.DataType.UINT8);
      case BoolTensor flags -> manager.create(flags.toArray(), shape);
      case BytesTensor _ ->
          throw new IllegalArgumentException(
              "DJL's engines take no bytes; decode or encode the feature first");
    };
  }

  private static NDList arrays(Batch<Row> batch, List<Feature<?>> features, NDManager manager) {
    return new NDList(
        features.stream().map(feature -> copyOf(batch.get(feature), manager)).toList());
  }

  /// Returns the next epoch. The caller closes each batch, as DJL's own loops do. If the loop ends
  /// early, its threads and files are freed when the next epoch starts, or when `manager` is
  /// closed.
  @Override
  public Iterable<ai.djl.training.dataset.Batch> getData(NDManager manager) {
    return () ->
        new Iterator<>() {
          private final long total = batches.cardinality().count().orElse(Long.MAX_VALUE);
          private final SuspendablePass pass = begin(manager);
          private long given;

          @Override
          public boolean hasNext() {
            return pass.hasNext();
          }

          @Override
          public ai.djl.training.dataset.Batch next() {
            Batch<Row> batch = pass.next();
            NDManager own = manager.newSubManager();
            return new ai.djl.training.dataset.Batch(
                own,
                arrays(batch, inputs, own),
                arrays(batch, labels, own),
                batch.size(),
                Batchifier.STACK,
                Batchifier.STACK,
                given++,
                total);
          }
        };
  }

  private SuspendablePass begin(NDManager manager) {
    SuspendablePass earlier = latest.get();
    if (earlier != null) {
      earlier.suspend();
    }
    var pass = new SuspendablePass(batches, manager);
    latest = new WeakReference<>(pass);
    return pass;
  }

  /// Does nothing, since a dataset needs no preparing.
  @Override
  public void prepare(@Nullable Progress progress) {}
}
