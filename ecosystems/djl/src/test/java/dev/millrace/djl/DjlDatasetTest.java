package dev.millrace.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class DjlDatasetTest {
  private static final Feature<FloatTensor> X = Feature.floats("x");
  private static final Feature<LongTensor> LABEL = Feature.int64("label");

  @Test
  void everyNumericTypeKeepsItsTypeShapeAndValues() {
    Map<Tensor, DataType> tensors =
        Map.of(
            FloatTensor.of(1, 0),
            DataType.FLOAT32,
            DoubleTensor.of(1, 0),
            DataType.FLOAT64,
            IntTensor.of(1, 0),
            DataType.INT32,
            LongTensor.of(1, 0),
            DataType.INT64,
            UInt8Tensor.wrap(new byte[] {1, 0}),
            DataType.UINT8,
            BoolTensor.of(true, false),
            DataType.BOOLEAN);
    try (NDManager manager = NDManager.newBaseManager()) {
      tensors.forEach((tensor, type) -> {
        NDArray copy = DjlDataset.copyOf(tensor.reshape(2, 1), manager);
        assertThat(copy.getDataType()).isEqualTo(type);
        assertThat(copy.getShape().getShape()).containsExactly(2, 1);
        assertThat(copy.toType(DataType.FLOAT32, true).toFloatArray()).containsExactly(1, 0);
      });
      assertThatThrownBy(() -> DjlDataset.copyOf(BytesTensor.of("a"), manager))
          .hasMessageContaining("no bytes");
    }
  }

  @Test
  void eachEpochGivesEveryRowWithItsLabelInANewOrder() {
    Dataset<Batch<Row>> batches =
        Dataset.range(20)
            .map(i -> Row.of(X, FloatTensor.of(i.floatValue(), 0), LABEL, LongTensor.scalar(i)))
            .shuffleAll()
            .batch(8);
    DjlDataset dataset = DjlDataset.of(batches, List.of(X), List.of(LABEL));
    List<List<Long>> epochs = List.of(new ArrayList<>(), new ArrayList<>());
    try (NDManager manager = NDManager.newBaseManager()) {
      for (List<Long> labels : epochs) {
        for (var batch : dataset.getData(manager)) {
          assertThat(List.of(batch.getProgress(), batch.getProgressTotal()))
              .containsExactly(labels.size() / 8L, 3L);
          long[] ofBatch = batch.getLabels().singletonOrThrow().toLongArray();
          assertThat(ofBatch).hasSize(batch.getSize());
          assertThat(
                  batch
                      .getData()
                      .singletonOrThrow()
                      .get(":, 0")
                      .toType(DataType.INT64, true)
                      .toLongArray())
              .isEqualTo(ofBatch);
          Arrays.stream(ofBatch).forEach(labels::add);
          batch.close();
        }
        assertThat(labels).hasSize(20).doesNotHaveDuplicates();
      }
      assertThat(manager.getManagedArrays()).as("closing a batch frees its arrays").isEmpty();
    }
    assertThat(epochs).doesNotHaveDuplicates();
    assertThatThrownBy(() -> DjlDataset.of(batches, List.of(), List.of(LABEL)))
        .hasMessageContaining("at least one input");
  }

  @Test
  void aLoopThatEndsEarlyLeavesNoPassOpenAndAnOuterOneGoesOn() {
    var open = new AtomicInteger();
    Dataset<Batch<Row>> batches =
        Dataset.<Long>fromGenerator(
                () -> {
                  open.incrementAndGet();
                  return LongStream.range(0, 10_000_000).boxed().onClose(open::decrementAndGet);
                })
            .map(i -> Row.of(LABEL, LongTensor.scalar(i)))
            .batch(1)
            .prefetch();
    DjlDataset dataset = DjlDataset.of(batches, List.of(LABEL), List.of());
    var left = new ArrayList<Iterator<ai.djl.training.dataset.Batch>>();
    try (NDManager manager = NDManager.newBaseManager()) {
      for (int epoch = 0; epoch < 3; epoch++) {
        left.add(dataset.getData(manager).iterator());
        left.getLast().next().close();
        assertThat(open).hasValue(1);
      }
      assertThat(left.getFirst().next().getData().head().toLongArray()).containsExactly(1);
    }
    assertThat(open).hasValue(0);
    assertThat(left).hasSize(3);
  }
}
