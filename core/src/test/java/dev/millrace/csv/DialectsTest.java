package dev.millrace.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Row;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Tables as UCI, R, Spark and instruments write them.
class DialectsTest {
  @TempDir Path folder;

  private String file(String text) {
    DataFile file = DataFile.of(folder.resolve(UUID.randomUUID() + ".txt"));
    file.write(text.getBytes(UTF_8));
    return file.path();
  }

  /// Returns the names and then each row, with `/` between rows and `|` between cells.
  private String read(CsvReader reader, String text) {
    Dataset<Row> dataset = reader.allText().read(file(text));
    List<Row> rows = dataset.toList();
    assertThat(dataset.indexed().toList()).isEqualTo(rows);
    return Stream.concat(
            Stream.of(rows.getFirst().names()),
            rows.stream()
                .map(row ->
                    row.names().stream()
                        .map(name -> new String(((BytesTensor) row.get(name)).get(), UTF_8))
                        .toList()))
        .map(cells -> String.join("|", cells))
        .collect(joining("/"));
  }

  private String read(String text) {
    return read(Csv.reader(), text);
  }

  @Test
  void linedUpColumnsNeedNoOption() {
    assertThat(read("  x     y  name\n  1   2.5  \"a b\"  \n 10    -3  c\n"))
        .isEqualTo("x|y|name/1|2.5|a b/10|-3|c");
    assertThat(read("x y\n1 2\n3 4\n")).isEqualTo("x|y/1|2/3|4");
    assertThat(read("city       size\nNew York   8\nOslo       1\n"))
        .isEqualTo("city|size/New York|8/Oslo|1");
    assertThat(read("a    b\n1,5  2,5\n3,5  4\n")).isEqualTo("a|b/1,5|2,5/3,5|4");
    assertThat(read(Csv.reader().names("a", "b", "c"), "1   2.\t\"x y\"\n3   4.\t\"z\"\n"))
        .isEqualTo("a|b|c/1|2.|x y/3|4.|z");
    assertThat(read(Csv.reader().header(false), "1\t2\t3\n4\t\t5\t6\n7\t8\t9\n"))
        .endsWith("/1|2|3/4|5|6/7|8|9");
    assertThat(read("# x y\n1 2\n3 4\n")).isEqualTo("x|y/1|2/3|4");
    assertThat(read(Csv.reader().alignedColumns(), "a b\nc d\ne f\n")).isEqualTo("a|b/c|d/e|f");
    assertThat(
            Csv.read(file(" x    y\n 1  2.5\n10   -3\n"))
                .map(row -> row.get("y").toDoubles().get())
                .toList())
        .containsExactly(2.5, -3.0);
    assertThatThrownBy(() -> read("a   b   c\n1   2   3\n4       6\n7   8   9\n"))
        .hasMessageContainingAll("line 3", "expected 3 fields");
  }

  @Test
  void aSingleColumnWithSpacesStaysOne() {
    for (String text :
        List.of(
            "full name\nAnn Lee\nBo Chan\n",
            "address\n12 Main Street\n7 Elm Road\n",
            "unit price\n5 EUR\n7 EUR\n",
            "net sales\n1 234\n5 678\n",
            "text\nOne.  Two.\nSo.  Then.\n")) {
      assertThat(read(text)).isEqualTo(text.strip().replace('\n', '/'));
    }
  }

  @Test
  void backslashEscapesAreReadWhereverTheFirstOneIs() {
    String escaped =
        "1,\"a \\\"b\\\", c\"\n2,\"5\\\"\"\n3,\"5\\\", wide\"\n4,\"x \\\"y\\\"\n\\\\z\"\n";
    String cells = "/1|a \"b\", c/2|5\"/3|5\", wide/4|x \"y\"\n\\z";
    assertThat(read("n,text\n" + escaped)).isEqualTo("n|text" + cells);
    assertThat(read("n,text\n" + "0,plain\n".repeat(40_000) + escaped)).endsWith(cells);
  }

  @Test
  void aBackslashBeforeAClosingQuoteIsTextAsInExcel() {
    assertThat(read("path,note\n\"C:\\dir\\\",\"a \"\"b\"\"\"\n\"\\\\host\\\",x\n"))
        .isEqualTo("path|note/C:\\dir\\|a \"b\"/\\\\host\\|x");
    assertThat(read(Csv.reader().quoting(Quoting.BACKSLASH), "a,b\n\"x\\\\y\",1\n"))
        .isEqualTo("a|b/x\\y|1");
  }

  @Test
  void strayQuotesBetweenTabsNeverSwallowRows() {
    String text = "text\tlabel\n\" good\t1\nslow\t0\nthey say \"\t0\n";
    assertThatThrownBy(() -> read(text)).hasMessageContainingAll("line 2", "--quotes none");
    assertThatThrownBy(() -> read("text\tlabel\nso\t0\n\"Hi\" he said\t1\n"))
        .hasMessageContainingAll("line 3", "--quotes none");
    assertThat(read(Csv.reader().quoting(Quoting.NONE), text))
        .isEqualTo("text|label/\" good|1/slow|0/they say \"|0");
    assertThat(read("text\tlabel\n\"two\nlines\"\t1\n")).isEqualTo("text|label/two\nlines|1");
  }

  @Test
  void commentsAtTheTopArePassedOverAndOthersNameTheOption() {
    assertThat(read("# probe\n# units: m, s\ndepth,time\n1,2\n3,4\n"))
        .isEqualTo("depth|time/1|2/3|4");
    assertThat(read("# note; more\n".repeat(100) + "a,b\n1,2\n3,4\n")).isEqualTo("a|b/1|2/3|4");
    assertThat(read(Csv.reader().names("a", "b"), "# made by, a logger\n1,2\n3,4\n"))
        .isEqualTo("a|b/1|2/3|4");
    assertThat(read("#,name\n1,a\n2,b\n")).isEqualTo("#|name/1|a/2|b");
    assertThat(read(Csv.reader().names("colour", "n"), "#ff0000,1\nblue,2\nred,3\n"))
        .isEqualTo("colour|n/#ff0000|1/blue|2/red|3");
    for (String inner : List.of("# paused", "#3,4", "# paused, again")) {
      String text = "a,b\n1,2\n" + inner + "\n5,6\n";
      assertThatThrownBy(() -> read(text)).hasMessageContainingAll("line 3", "--comment");
      assertThat(read(Csv.reader().comment('#'), text)).isEqualTo("a|b/1|2/5|6");
    }
    assertThat(read(Csv.reader().noComments(), "a,b\n1,2\n#3,4\n5,6\n")).contains("#3|4");
  }

  @Test
  void rowNamesFromRAreTheFirstColumn() {
    assertThat(read("site\tlevel\ng1\ta\t1.5\ng2\tb\t2\n"))
        .isEqualTo("column_1|site|level/g1|a|1.5/g2|b|2");
    assertThat(read("\"a\" \"b\"\n\"1\" \"x\" \"y\"\n\"2\" \"z\" \"w\"\n"))
        .isEqualTo("column_1|a|b/1|x|y/2|z|w");
    String bare = "a,b\nr1,1,2\nr2,3,4\nr3,5,6\n";
    assertThatThrownBy(() -> read(bare)).hasMessageContaining("--row-names");
    assertThat(read(Csv.reader().rowNames(true), bare)).startsWith("column_1|a|b/r1|1|2");
  }

  @Test
  void aNoteAboveDataWithNoHeaderIsPassedOverButAShortRowIsNot() {
    assertThat(read(Csv.reader().names("a", "b"), "|held-out part\n1, x\n2, y\n"))
        .isEqualTo("a|b/1|x/2|y");
    assertThat(read(Csv.reader().header(false), "Readings\n1,x\n2,y\n"))
        .isEqualTo("column_1|column_2/1|x/2|y");
    String cut = "7\n1,x\n2,y\n";
    assertThatThrownBy(() -> read(Csv.reader().names("a", "b"), cut))
        .hasMessageContainingAll("line 1", "--title-rows 1");
    assertThat(Csv.reader().names("a", "b").read(file(cut)).skipErrors(1, _ -> {}).count())
        .isEqualTo(2);
  }

  @Test
  void aFirstRowOfWordsThatLooksLikeDataIsNotTakenForTheHeader() {
    for (String text :
        List.of(
            "e,b\np,x\ne,x\np,b\n",
            "2024-01-01,ann\n2024-01-02,bo\n2024-01-03,cy\n",
            "a,a\nb,c\nd,e\n")) {
      assertThatThrownBy(() -> read(text)).hasMessageContaining("--no-header");
      assertThat(Csv.reader().header(false).read(file(text)).count())
          .isEqualTo(text.lines().count());
    }
    assertThat(read("kind,colour\ne,b\np,x\ne,x\n")).startsWith("kind|colour/e|b");
  }
}
