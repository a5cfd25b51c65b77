package dev.millrace.tensor;

import static dev.millrace.tensor.RandomColumns.field;
import static dev.millrace.tensor.RandomColumns.plain;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.tensor.ColumnType.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Holds random batches, with nested values and nulls, equal to plain lists of their values.
class RecordBatchTest {
  private static final int SEEDS = 300;

  /// Some batches of one column, and the values of each.
  private static final class Case {
    final RandomColumns source;
    final ColumnType type;
    final List<List<Object>> values = new ArrayList<>();
    final List<RecordBatch> batches = new ArrayList<>();
    private final int seed;

    Case(int seed) {
      this.seed = seed;
      source = new RandomColumns(seed);
      type = source.type(3);
      for (int count = 1 + source.random.nextInt(3); values.size() < count; ) {
        List<Object> some = source.values(type, Math.max(1, source.length()));
        values.add(some);
        batches.add(
            new RecordBatch(
                new Schema(List.of(field("x", type))),
                some.size(),
                List.of(source.column(type, some))));
      }
    }

    void assertHolds(Column column, List<Object> expected) {
      assertThat(plain(column)).as("seed %d, %s", seed, type).isEqualTo(expected);
      assertThat(column.type()).isEqualTo(type);
      assertThat(column.validity() != null)
          .as("seed %d has validity", seed)
          .isEqualTo(expected.stream().anyMatch(Objects::isNull));
    }
  }

  private static Stream<Case> cases() {
    return IntStream.range(0, SEEDS).mapToObj(Case::new);
  }

  @Test
  void aColumnHoldsWhatItsBuilderWasGiven() {
    cases()
        .forEach(
            each -> each.assertHolds(each.batches.getFirst().column(0), each.values.getFirst()));
  }

  @Test
  void rowsThatAreScatteredOverLargeBatchesKeepTheOrderThatIsAskedFor() {
    for (int seed = 0; seed < 20; seed++) {
      var each = new Case(seed);
      // A wide column beside it makes the batches larger than a core's cache.
      List<RecordBatch> batches =
          each.batches.stream()
              .map(batch -> {
                int[] offsets = new int[batch.rows() + 1];
                var type = ColumnType.of(Kind.BINARY);
                return batch.with(
                    field("wide", type),
                    Column.strings(type, batch.rows(), new byte[2 << 20], offsets));
              })
              .toList();
      int[] sources = each.source.random.ints(2000, 0, batches.size()).toArray();
      int[] rows =
          IntStream.of(sources)
              .map(s -> each.source.random.nextInt(batches.get(s).rows()))
              .toArray();
      var expected = new ArrayList<Object>();
      for (int i = 0; i < rows.length; i++) {
        expected.add(each.values.get(sources[i]).get(rows[i]));
      }
      RowPicks picks = RowPicks.of(batches, sources, rows);
      assertThat(picks.reordering()).isNotNull();
      each.assertHolds(picks.batch().column(0), expected);
    }
  }

  @Test
  void concatenatesBatches() {
    cases()
        .forEach(each ->
            each.assertHolds(
                RecordBatch.concatenate(each.batches).column(0),
                each.values.stream().flatMap(List::stream).toList()));
  }

  @Test
  void slicesBatchesAndColumns() {
    cases()
        .forEach(each -> {
          RecordBatch batch = each.batches.getFirst();
          int from = each.source.random.nextInt(batch.rows() + 1);
          int to = each.source.random.nextInt(from, batch.rows() + 1);
          List<Object> expected = each.values.getFirst().subList(from, to);
          each.assertHolds(batch.slice(from, to).column(0), expected);
          each.assertHolds(batch.column(0).slice(from, to), expected);
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 40})
  void gathersSingleRowsAndRuns(int meanRun) {
    cases()
        .forEach(each -> {
          var sources = new int[each.source.length()];
          var rows = new int[sources.length];
          var expected = new ArrayList<Object>();
          for (int i = 0; i < rows.length; i++) {
            boolean follows =
                i > 0
                    && rows[i - 1] + 1 < each.values.get(sources[i - 1]).size()
                    && each.source.random.nextInt(meanRun) > 0;
            sources[i] = follows ? sources[i - 1] : each.source.random.nextInt(each.batches.size());
            rows[i] =
                follows
                    ? rows[i - 1] + 1
                    : each.source.random.nextInt(each.values.get(sources[i]).size());
            expected.add(each.values.get(sources[i]).get(rows[i]));
          }
          each.assertHolds(RecordBatch.gather(each.batches, sources, rows).column(0), expected);
        });
  }

  @Test
  void fillsNullRowsAndNoOthers() {
    cases()
        .filter(each -> each.type.kind() != Kind.NULL)
        .forEach(each -> {
          Object filling = each.source.value(each.type);
          each.assertHolds(
              each.batches
                  .getFirst()
                  .column(0)
                  .fillNulls(each.source.column(each.type, List.of(filling))),
              each.values.getFirst().stream()
                  .map(value -> value == null ? filling : value)
                  .toList());
        });
  }

  @Test
  void aCastToWiderLeavesKeepsEveryValueAndNull() {
    cases()
        .forEach(each -> {
          ColumnType wider = wider(each.type);
          Column cast = each.batches.getFirst().column(0).cast(field("x", wider));
          assertThat(cast.type()).isEqualTo(wider);
          assertThat(plain(cast))
              .as("seed %d, %s", each.seed, each.type)
              .isEqualTo(each.values.getFirst());
        });
  }

  private static ColumnType wider(ColumnType type) {
    return switch (type.kind()) {
      case NULL, INT8, INT16, INT32, UINT8, UINT16, UINT32 -> ColumnType.of(Kind.INT64);
      case FLOAT16, BFLOAT16 -> ColumnType.of(Kind.FLOAT64);
      case TEXT -> ColumnType.of(Kind.BINARY);
      case LIST, FIXED_LIST, STRUCT, MAP ->
          ColumnType.nested(
              type.kind(),
              type.size(),
              type.children().stream().map(child -> child.withType(wider(child.type()))).toList());
      default -> type;
    };
  }

  @Test
  void aRowHasNoTensorForANullAndRefusesWhatTensorsCannotHold() {
    var source = new RandomColumns(1);
    ColumnType shorts = RandomColumns.listOf(Kind.LIST, 0, ColumnType.of(Kind.INT16));
    Column lists =
        source.column(shorts, Arrays.asList(List.of(-3L, 4L), null, Arrays.asList(1L, null)));
    var batch = new RecordBatch(new Schema(List.of(field("x", shorts))), 3, List.of(lists));
    assertThat(batch.row(0).find("x")).contains(IntTensor.of(-3, 4));
    assertThat(batch.row(1).find("x")).isEmpty();
    assertThatThrownBy(() -> batch.row(2).find("x")).hasMessageContaining("'x' has nulls");
  }

  @Test
  void aPartIsFoundThoughAnotherColumnHasTheStartOfItsName() {
    ColumnType number = ColumnType.of(Kind.INT16);
    ColumnType struct = ColumnType.nested(Kind.STRUCT, 0, List.of(field("b.c", number)));
    var schema = new Schema(List.of(field("a", struct), field("a.b", number)));
    assertThat(schema.find("a.b.c")).map(Field::type).contains(number);
  }
}
