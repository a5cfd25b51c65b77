package dev.millrace.tensor;

import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int32;
import static dev.millrace.tensor.Feature.int64;
import static dev.millrace.tensor.Feature.uint8;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TensorTest {
  private final Feature<LongTensor> ids = int64("ids").variableLength();
  private final Batch<Row> uneven =
      Batch.of(
          List.of(
              Row.of(ids, LongTensor.of(1, 2)),
              Row.of(ids, LongTensor.of()),
              Row.of(ids, LongTensor.of(3))));

  @Test
  void printsReadably() {
    assertThat(FloatTensor.of(1, 2.5f, 3, 4).reshape(2, 2))
        .hasToString("float32[2, 2] [[1.0, 2.5], [3.0, 4.0]]");
    assertThat(IntTensor.wrap(IntStream.range(0, 100).toArray()))
        .hasToString("int32[100] [0, 1, 2, ..., 97, 98, 99]");
    assertThat(
            Row.of(
                uint8("u"),
                UInt8Tensor.scalar(255),
                Feature.bytes("b"),
                BytesTensor.of(List.of("é".getBytes(UTF_8), new byte[] {-1}))))
        .hasToString("{u: uint8[] 255, b: bytes[2] [\"é\", <1 bytes>]}");
  }

  @Test
  void cannotBeChanged() {
    float[] values = {1};
    FloatTensor tensor = FloatTensor.of(values);
    values[0] = 2;
    tensor.toArray()[0] = 3;
    assertThat(tensor.get(0)).isEqualTo(1);
    assertThat(tensor.asBuffer().isReadOnly()).isTrue();
  }

  @Test
  void stacksAndSlicesEveryType() {
    for (Tensor tensor :
        List.of(
            FloatTensor.of(1, 2),
            DoubleTensor.of(1, 2),
            IntTensor.of(1, 2),
            LongTensor.of(1, 2),
            UInt8Tensor.of(1, 200),
            BoolTensor.of(true, false),
            BytesTensor.of("a", "b"))) {
      assertThat(Tensor.stack(List.of(tensor.slice(0), tensor.slice(1))))
          .isEqualTo(tensor)
          .hasSameHashCodeAs(tensor);
    }
  }

  @Test
  void unevenRowsAreRaggedSparseOrPadded() {
    LongTensor padded = LongTensor.of(1, 2, 0, 0, 3, 0).reshape(3, 2);
    assertThat(uneven.padded(ids)).isEqualTo(padded).isEqualTo(uneven.sparse(ids).toDense());
    assertThat(uneven.ragged(ids))
        .isEqualTo(new Ragged<>(LongTensor.of(1, 2, 3), LongTensor.of(0, 2, 2, 3)));
    assertThat(uneven.ragged(ids).get(2)).isEqualTo(LongTensor.of(3));
    assertThat(uneven.sparse(ids).indices().toArray()).containsExactly(0, 0, 0, 1, 2, 0);
    assertThat(uneven.pad(Pad.of(ids).to(3).with(-1)).get(ids).toArray())
        .containsExactly(1, 2, -1, -1, -1, -1, 3, -1, -1);
    assertThatThrownBy(() -> uneven.pad(Pad.of(ids).to(1)))
        .hasMessageContaining("cannot pad 'ids'");
    assertThatThrownBy(() -> uneven.get(ids)).hasMessageContaining("variable length");
    assertThat(Sparse.vector(LongTensor.of(2), FloatTensor.of(5), 3).toDense())
        .isEqualTo(FloatTensor.of(0, 0, 5));
  }

  @Test
  void readsRawBytes() {
    BytesTensor raw = BytesTensor.scalar(new byte[] {1, 0, 0, 0, 0, 0, -128, 63});
    assertThat(raw.decodeRaw(int32("x", 2))).isEqualTo(IntTensor.of(1, 0x3f800000));
    assertThat(raw.decodeRaw(floats("x").variableLength()).get(1)).isEqualTo(1);
    assertThatThrownBy(() -> raw.decodeRaw(uint8("x", 3)))
        .hasMessageContaining("takes 3 bytes, but there are 8");
  }

  @Test
  void wrongKeysAreNamed() {
    Row row = uneven.getFirst();
    assertThatThrownBy(() -> row.get(floats("ids")))
        .hasMessage("'ids' is int64, but the key says float32");
    assertThatThrownBy(() -> row.get(int64("id")))
        .hasMessage("there is no feature 'id'; there are [ids]");
    assertThatThrownBy(() -> int32("n").withDefault(0.5)).hasMessageContaining("cannot hold 0.5");
  }
}
