package dev.millrace.tfrecord;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.IntTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Pad;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Records that are parsed straight into columns give the rows that were written.
class ParsedBatchesTest {
  private static final Feature<LongTensor> IDS = Feature.int64("ids").variableLength().orEmpty();
  private static final Feature<BytesTensor> TAGS = Feature.bytes("tags").variableLength().orEmpty();
  private static final Feature<FloatTensor> POINTS =
      Feature.floats("points", 2).variableLength().orEmpty();
  private static final Feature<FloatTensor> FIRST = Feature.floats("x0").withDefault(-1);

  private final List<Feature<?>> keys = new ArrayList<>(List.of(IDS, TAGS, POINTS, FIRST));
  private final List<Row> rows = new ArrayList<>();
  private final List<byte[]> records = new ArrayList<>();

  @TempDir Path folder;

  ParsedBatchesTest() {
    keys.add(Feature.int32("small").withDefault(7));
    keys.add(
        Feature.int64("a name that differs only in its middle 1 of three words").withDefault(3));
    keys.add(
        Feature.int64("a name that differs only in its middle 2 of three words").withDefault(4));
    for (int i = 0; i < 8; i++) {
      keys.add(Feature.bytes("column" + "_".repeat(i) + i).withDefault(i % 2 == 0 ? "" : "none"));
    }
    var random = new Random(1);
    for (int i = 0; i < 700; i++) {
      var entries = new ArrayList<byte[]>();
      entries.add(Encoder.features(Row.empty().with("not asked for", LongTensor.of(i))));
      Row row = Row.empty();
      for (Feature<?> key : keys) {
        int fate = random.nextInt(8);
        Tensor value = fate < 2 ? key.defaultValue().orElseThrow() : value(key, random, i);
        row = row.with(key.name(), value);
        if (fate == 1) {
          entries.add(new Encoder().entry(key.name(), new byte[0]).toBytes());
        } else if (fate > 1) {
          entries.add(Encoder.features(Row.empty().with(key.name(), value)));
        }
      }
      Collections.shuffle(entries, random);
      var joined = new ByteArrayOutputStream();
      entries.forEach(joined::writeBytes);
      rows.add(row);
      records.add(new Encoder().field(1, joined.toByteArray()).toBytes());
    }
  }

  private static Tensor value(Feature<?> key, Random random, int row) {
    int count = key.isVariableLength() ? random.nextInt(row % 9 == 0 ? 90 : 4) : 1;
    int[] shape = (key.isVariableLength() ? key.shape().prepend(count) : key.shape()).toArray();
    return switch (key.dtype()) {
      case INT32 -> IntTensor.scalar(random.nextInt());
      case INT64 ->
          LongTensor.wrap(random.longs(count).map(x -> x >> (x & 63)).toArray()).reshape(shape);
      case BYTES ->
          BytesTensor.of(
                  random
                      .ints(count, 0, row == 300 ? 3000 : 14)
                      .mapToObj("é"::repeat)
                      .toArray(String[]::new))
              .reshape(shape);
      default ->
          DoubleTensor.wrap(random.doubles((long) count * key.shape().size()).toArray())
              .toFloats()
              .reshape(shape);
    };
  }

  private Dataset<Row> parsed() {
    return Dataset.from(records).map(Examples.parser(keys));
  }

  @Test
  void everyKindOfBatchHoldsTheRows() {
    assertThat(parsed().toList()).isEqualTo(rows);
    for (int size : new int[] {1, 50, 20_000}) {
      List<Batch<Row>> expected = Dataset.from(rows).raggedBatch(size).toList();
      assertThat(parsed().batch(size).toList()).isEqualTo(expected);
      assertThat(parsed().raggedBatch(size).toList()).isEqualTo(expected);
    }
  }

  @Test
  void listsReadTheSameInEveryForm() {
    Batch<Row> whole = parsed().batch(200).toList().getFirst();
    for (int from : new int[] {0, 30}) {
      Batch<Row> batch = whole.slice(from, 200);
      Batch<Row> expected = Batch.of(rows.subList(from, 200));
      for (Feature<?> key : List.of(IDS, TAGS, POINTS)) {
        assertThat(batch.ragged(key)).isEqualTo(expected.ragged(key));
        assertThat(batch.padded(key)).isEqualTo(expected.padded(key));
        assertThat(batch.sparse(key)).isEqualTo(expected.sparse(key));
      }
      assertThat(batch.get("column0"))
          .isEqualTo(expected.get("column0"))
          .hasSameHashCodeAs(expected.get("column0"));
    }
  }

  @Test
  void paddingInPlaceEqualsPaddingAfterwards() {
    Pad[] pads = {Pad.of(IDS).to(100).with(-1), Pad.of(TAGS).with("pad")};
    assertThat(parsed().paddedBatch(50, pads).toList())
        .isEqualTo(Dataset.from(rows).raggedBatch(50).map(batch -> batch.pad(pads)).toList());
    assertThat(parsed().paddedBatch(50, pads).skipErrors(0, _ -> {}).toList())
        .isEqualTo(parsed().paddedBatch(50, pads).toList());
    assertThatThrownBy(() -> parsed().paddedBatch(50, Pad.of(IDS).to(5)).toList())
        .isInstanceOf(DataException.class)
        .hasMessageContainingAll("cannot pad 'ids'", "to the length 5");
  }

  @Test
  void aLambdaChangesOneValueAndKeepsTheOthers() {
    Function<Row, Row> change = row -> row.with(FIRST, row.get(FIRST).map(x -> x + 1));
    for (Function<Row, Row> function :
        List.of(change, change.andThen(row -> row.without("small")))) {
      assertThat(parsed().map(function).batch(64).toList())
          .isEqualTo(Dataset.from(rows).map(function).raggedBatch(64).toList());
    }
  }

  @Test
  void shuffledRowsOfTwoParsersShareABatch() {
    Function<Row, Row> change =
        row -> row.get(FIRST).get() < 0.5 ? row : row.with(FIRST, FloatTensor.scalar(2));
    Dataset<Row> written = Dataset.from(rows);
    assertThat(parsed().concatenate(parsed()).map(change).shuffle(100).batch(200).toList())
        .isEqualTo(written.concatenate(written).map(change).shuffle(100).raggedBatch(200).toList());
  }

  @Test
  void batchesAreStoredAndLoadedWhole() {
    parsed().batch(50).save(folder + "/saved");
    assertThat(Dataset.load(folder + "/saved", Batch.class).toList())
        .isEqualTo(parsed().batch(50).toList());
  }

  @Test
  void aVarintThatIsCutOrTooLongIsRefusedAtAnyPlace() {
    for (int before = 0; before < 18; before++) {
      for (String bad :
          List.of("80", "ff".repeat(10) + "01", "ff".repeat(10) + "01" + "05".repeat(9))) {
        byte[] run = HexFormat.of().parseHex("01".repeat(before) + bad);
        assertThat(ValueList.INTEGERS.count(run, 0, run.length)).isEqualTo(-1);
      }
      byte[] longest = HexFormat.of().parseHex("01".repeat(before) + "ff".repeat(9) + "01");
      assertThat(ValueList.INTEGERS.count(longest, 0, longest.length)).isEqualTo(before + 1);
    }
  }
}
