package dev.millrace.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Dataset;
import dev.millrace.error.DataException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// A batch is parsed column by column, and a lone row cell by cell. Both must give the same.
class BlockParserTest {
  private static final List<String> WHOLE =
      List.of("", "0", "-7", "+3", "12345678", "123456789012", " 4 ", "\"5\"", "NA");
  private static final List<String> REAL =
      List.of(
          "", "1", "-2.5", ".5", "5.", "1e-3", "0.30000000000000004", "inf", "\"7.5\"", "16777217");
  private static final List<String> TEXT =
      List.of(
          "",
          "a",
          "12345678",
          "\"a,b;c\"",
          "\"a\"\"b\"",
          "\"two\nlines\"",
          "5\" disk",
          "x".repeat(40));
  private static final CsvReader READER =
      Csv.reader()
          .encoding(UTF_8)
          .columns(
              Feature.int64("n").withDefault(-1),
              Feature.floats("x").withDefault(-2),
              Feature.bytes("s").withDefault("none"));

  private final Random random = new Random(1);
  @TempDir Path folder;

  private String cell(char column) {
    List<String> cells = column == 'n' ? WHOLE : column == 'x' ? REAL : TEXT;
    return cells.get(random.nextInt(cells.size()));
  }

  /// Writes 400 rows with a column for each letter of `columns`. Each odd row follows 50 others.
  private void write(String name, String columns, String separator, String... oddRows) {
    var lines = new ArrayList<>(List.of(String.join(separator, columns.split(""))));
    for (int i = 0; i < 400; i++) {
      lines.add(String.join(separator, columns.chars().mapToObj(c -> cell((char) c)).toList()));
      if (i % 50 == 49 && i / 50 < oddRows.length) {
        lines.add(oddRows[i / 50]);
      }
    }
    DataFile.of(folder + "/" + name).write(String.join("\n", lines).getBytes(ISO_8859_1));
  }

  private static void assertSame(Dataset<Row> rows, int faults) {
    var expectedFaults = new ArrayList<DataException>();
    List<Row> expected = rows.skipErrors(99, expectedFaults::add).toList();
    assertThat(expected).hasSizeGreaterThan(380);
    assertThat(expectedFaults).hasSize(faults);
    for (int size : new int[] {16, 129, 2000}) {
      var found = new ArrayList<DataException>();
      assertThat(
              rows.batch(size).skipErrors(99, found::add).stream().flatMap(Batch::stream).toList())
          .isEqualTo(expected);
      assertThat(found)
          .map(Throwable::getMessage)
          .isEqualTo(expectedFaults.stream().map(Throwable::getMessage).toList());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {",", "\t", "|"})
  void anyCellsGiveTheSame(String separator) {
    write("a.csv", "nusx", separator);
    assertSame(READER.read(folder.toString()), 0);
  }

  @Test
  void spacesAfterSeparatorsAreSkipped() {
    write("a.csv", "nxs", ", ");
    assertSame(READER.read(folder.toString()), 0);
  }

  @Test
  void aBadRowDoesNotChangeItsNeighbours() {
    write(
        "a.csv",
        "nxsu",
        ",",
        "1",
        "1,2,a",
        "1,2,a,b,c",
        "1.5,2,a,b",
        "1,2x,a,b",
        "1,2,é,b",
        "1,2,a,é");
    assertSame(READER.read(folder.toString()), 6);
  }

  @Test
  void aVeryLongRowIsReadAmongShortOnes() {
    write("a.csv", "nsx", ",", "1," + "y".repeat(RowBlock.LONGEST_ROW) + ",2");
    assertSame(READER.read(folder.toString()), 0);
  }

  @Test
  void filesThatAreLaidOutDifferentlyShareABatch() {
    write("year=2025/a.csv", "nxs", ",");
    write("year=2026/a.csv", "nxs", ",");
    write("year=2026/b.csv", "sunx", "\t");
    CsvReader reader =
        Csv.reader()
            .partitions()
            .columns(
                Feature.int64("year"),
                Feature.int64("n").withDefault(-1),
                Feature.bytes("s").withDefault(""));
    assertSame(reader.read(folder.toString()).shuffleOnce(2000, 1), 0);
  }
}
