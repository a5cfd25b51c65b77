package dev.millrace.tfrecord;

import static dev.millrace.tensor.Feature.float64;
import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int32;
import static dev.millrace.tensor.Feature.int64;
import static dev.millrace.tensor.Feature.uint8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.millrace.error.DataException;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.IntTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.Example;

/// Holds the parsers and the encoder, which are written here, equal to protobuf-java.
class ExamplesTest {
  private static Example random(Random random) {
    Example.Builder example = Example.newBuilder();
    for (int i = random.nextInt(1, 5); i > 0; i--) {
      var feature = org.tensorflow.proto.Feature.newBuilder();
      int count = random.nextInt(8) == 0 ? 70 : random.nextInt(3);
      switch (random.nextInt(4)) {
        case 0 ->
            feature
                .getFloatListBuilder()
                .addAllValue(random.doubles(count).mapToObj(x -> (float) x).toList());
        case 1 ->
            feature
                .getInt64ListBuilder()
                .addAllValue(random.longs(count).mapToObj(x -> x >> (x & 63)).toList());
        case 2 ->
            feature
                .getBytesListBuilder()
                .addAllValue(
                    random
                        .ints(count, 0, 150)
                        .mapToObj(n -> ByteString.copyFromUtf8("é".repeat(n)))
                        .toList());
        default -> {}
      }
      example.getFeaturesBuilder().putFeature("f".repeat(random.nextInt(1, 7)), feature.build());
    }
    return example.build();
  }

  private static Row rowOf(Example example) {
    Row row = Row.empty();
    for (var entry : example.getFeatures().getFeatureMap().entrySet()) {
      var feature = entry.getValue();
      row =
          switch (feature.getKindCase()) {
            case FLOAT_LIST ->
                row.with(
                    entry.getKey(),
                    DoubleTensor.wrap(
                            feature.getFloatList().getValueList().stream()
                                .mapToDouble(x -> x)
                                .toArray())
                        .toFloats());
            case INT64_LIST ->
                row.with(
                    entry.getKey(),
                    LongTensor.wrap(
                        feature.getInt64List().getValueList().stream()
                            .mapToLong(x -> x)
                            .toArray()));
            case BYTES_LIST ->
                row.with(
                    entry.getKey(),
                    BytesTensor.of(
                        feature.getBytesList().getValueList().stream()
                            .map(ByteString::toByteArray)
                            .toList()));
            case KIND_NOT_SET -> row;
          };
    }
    return row;
  }

  @Test
  void agreesWithProtobufOnSoundJoinedAndMutatedMessages() throws InvalidProtocolBufferException {
    var random = new Random(1);
    int compared = 0;
    for (int round = 0; round < 6000; round++) {
      byte[] bytes =
          round % 3 == 1
              ? random(random).toByteString().concat(random(random).toByteString()).toByteArray()
              : random(random).toByteArray();
      if (round % 3 == 2) {
        int at = random.nextInt(1, bytes.length);
        // Protobuf's Java and C++ parsers disagree on a varint whose tenth byte is not 1.
        bytes[at] ^= (byte) (bytes[at] == 1 ? 0 : 1 << random.nextInt(7));
      }
      Row expected;
      try {
        expected = rowOf(Example.parseFrom(bytes));
      } catch (InvalidProtocolBufferException _) {
        assertThatThrownBy(() -> Examples.parse(bytes), "%s", HexFormat.of().formatHex(bytes))
            .isInstanceOf(DataException.class);
        continue;
      }
      assertThat(rowOf(Example.parseFrom(Examples.toBytes(expected)))).isEqualTo(expected);
      List<Feature<?>> keys =
          expected.names().stream()
              .<Feature<?>>map(
                  name -> Feature.of(name, expected.get(name).dtype(), expected.get(name).size()))
              .toList();
      if (!keys.isEmpty()) {
        assertThat(Examples.parser(keys).apply(bytes)).isEqualTo(expected);
        assertThat(Examples.parser(keys).parseBatch(List.of(bytes, bytes)))
            .containsExactly(expected, expected);
        compared++;
      }
    }
    assertThat(compared).isGreaterThan(4000);
  }

  private static String outcome(ExampleParser parser, byte[] record) {
    try {
      return parser.apply(record).toString();
    } catch (DataException _) {
      return "refused";
    }
  }

  @Test
  void aChangedBitHasTheOutcomeThatTheFullDecoderGives() {
    List<Feature<?>> keys = List.of(floats("x", 2), int64("label", 2));
    byte[] record =
        Examples.toBytes(
            Row.of(floats("x"), FloatTensor.of(1, 2), int64("label"), LongTensor.of(300, 1))
                .with("other", BytesTensor.of("text")));
    ExampleParser parser = Examples.parser(keys);
    for (int bit = 0; bit < 8 * record.length; bit++) {
      byte[] changed = record.clone();
      changed[bit / 8] ^= (byte) (1 << bit % 8);
      String expected;
      try {
        var message = new Messages(changed);
        expected =
            !message.lists.isEmpty()
                ? "refused"
                : Row.empty()
                    .with("x", Conform.feature(message, keys.get(0)))
                    .with("label", Conform.feature(message, keys.get(1)))
                    .toString();
      } catch (DataException e) {
        if (e.getMessage().contains("name is not UTF-8")) {
          continue; // The parser does not decode the name of a feature that it passes over.
        }
        expected = "refused";
      }
      assertThat(outcome(parser, changed)).as("bit %d", bit).isEqualTo(expected);
    }
  }

  @Test
  void readsUnpackedValuesAndSeveralPackedRuns() {
    byte[] list = HexFormat.of().parseHex("0a020102" + "0803" + "0a0104");
    byte[] record =
        new Encoder()
            .field(1, new Encoder().entry("n", new Encoder().field(3, list).toBytes()).toBytes())
            .toBytes();
    assertThat(Examples.parser(int32("n", 2, 2)).apply(record).get("n"))
        .isEqualTo(IntTensor.of(1, 2, 3, 4).reshape(2, 2));
  }

  @Test
  void nothingIsInvented() {
    byte[] record =
        Examples.toBytes(Row.of(int64("n"), LongTensor.of(300), floats("empty"), FloatTensor.of()));
    assertThat(
            Examples.parser(floats("x", 2).withDefault(1.5), int64("y").variableLength().orEmpty())
                .apply(record))
        .isEqualTo(Row.of(floats("x"), FloatTensor.of(1.5f, 1.5f), int64("y"), LongTensor.of()));
    assertThatThrownBy(() -> Examples.parser(int64("m").variableLength()).apply(record))
        .hasMessageStartingWith("there is no feature 'm'; the record has [empty, n]");
    assertThatThrownBy(() -> Examples.parser(floats("empty").withDefault(0)).apply(record))
        .hasMessageContaining("but found 0");
    assertThatThrownBy(() -> Examples.parser(floats("n")).apply(record))
        .hasMessage("expected 'n' float32[], but found int64 values");
    assertThatThrownBy(() -> Examples.parser(uint8("n")).apply(record))
        .hasMessageEndingWith("found the value 300");
    assertThatThrownBy(() -> Examples.toBytes(Row.of(float64("d"), DoubleTensor.of(0.1))))
        .hasMessageContaining("toFloats()");
  }

  @Test
  void parsesMoreFeaturesThanALongHasBits() {
    List<Feature<LongTensor>> keys =
        IntStream.range(0, 130).mapToObj(i -> int64("f" + i).withDefault(-1)).toList();
    Row row =
        IntStream.range(0, 129)
            .boxed()
            .reduce(
                Row.empty(),
                (some, i) -> some.with(keys.get(i), LongTensor.scalar(i)),
                (a, _) -> a);
    assertThat(Examples.parser(keys).apply(Examples.toBytes(row)))
        .isEqualTo(row.with(keys.getLast(), LongTensor.scalar(-1)));
  }

  @Test
  void sequenceExamplesKeepTheirLists() throws InvalidProtocolBufferException {
    byte[] record =
        SequenceExample.of(Row.of(int64("id"), LongTensor.of(7)))
            .withList("xy", List.of(FloatTensor.of(1, 2), FloatTensor.of(3, 4)))
            .withList("words", List.of(BytesTensor.of("a"), BytesTensor.of("b", "c")))
            .toBytes();
    assertThat(
            org.tensorflow.proto.SequenceExample.parseFrom(record)
                .getFeatureLists()
                .getFeatureListOrThrow("xy")
                .getFeature(1)
                .getFloatList()
                .getValueList())
        .containsExactly(3f, 4f);
    assertThat(
            Examples.sequenceParser(List.of(int64("id")), List.of(floats("xy", 2))).apply(record))
        .isEqualTo(
            Row.of(
                int64("id"),
                LongTensor.scalar(7),
                floats("xy"),
                FloatTensor.of(1, 2, 3, 4).reshape(2, 2)));
    assertThat(SequenceExample.parse(record).ragged(Feature.bytes("words")).rowSplits())
        .isEqualTo(LongTensor.of(0, 1, 3));
    assertThatThrownBy(() -> Examples.parser(int64("id")).apply(record))
        .hasMessageContaining(
            "SequenceExample with the context [id] and the feature lists [words, xy]");
  }
}
