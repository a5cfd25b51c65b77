package dev.millrace.tensor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ColumnViewTest {
  private static final ColumnType TEXT = ColumnType.of(ColumnType.Kind.TEXT);

  /// A dash stands for a null.
  private static Column texts(String... values) {
    var builder = new ColumnBuilder(TEXT, values.length);
    for (int row = 0; row < values.length; row++) {
      builder.setBytes(row, values[row].getBytes(UTF_8), 0, values[row].length());
      if (values[row].equals("-")) {
        builder.setNull(row);
      }
    }
    return builder.build(values.length);
  }

  private static RecordBatch batchOf(ColumnView column) {
    return new RecordBatch(
        new Schema(List.of(Field.of("a", TEXT))), column.length(), List.of(column));
  }

  @Test
  void runsOfCodedAndPlainRowsAreJoinedWhenTheyAreAskedFor() {
    var coded =
        new CodedColumn(
            List.of(texts("a", "-"), texts("long enough for two words")),
            new int[] {0, 4, 1, 0},
            2);
    RecordBatch joined =
        RecordBatch.joining(
            List.of(
                new JoinedColumn.Run(batchOf(coded), 1, 3),
                new JoinedColumn.Run(batchOf(texts("x", "y", "z")), 2, 1)));
    assertThat(joined.view(0)).isInstanceOf(JoinedColumn.class);
    Column column = joined.column(0);
    assertThat(
            IntStream.range(0, 4)
                .mapToObj(
                    row -> column.isNull(row) ? "-" : new String((byte[]) column.get(row), UTF_8)))
        .containsExactly("long enough for two words", "-", "a", "z");
    assertThat(joined.view(0)).isSameAs(column);
  }

  @Test
  void paddedStringsEndInZerosAndTellIfAStringDoes() {
    PaddedStrings padded = texts("", "a", "12345678", "123456789", "-").padded(2);
    assertThat(padded.words())
        .containsExactly(0, 0, 'a', 0, 0x3837363534333231L, 0, 0x3837363534333231L, '9', 0, 0);
    assertThat(padded.isExact()).isTrue();
    assertThat(texts("a\0b", "").padded(1).isExact()).isTrue();
    assertThat(texts("a", "b\0", "c").padded(1).isExact()).isFalse();
  }
}
