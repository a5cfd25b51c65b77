package dev.millrace.train.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Dataset;
import dev.millrace.error.DataException;
import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.Filter;
import dev.millrace.format.Formats;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.Table;
import dev.millrace.format.ValueRange;
import dev.millrace.format.table.DataSource;
import dev.millrace.format.table.RecordTable;
import dev.millrace.json.JsonLines;
import dev.millrace.parquet.Parquet;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import dev.millrace.text.TextLines;
import dev.millrace.webdataset.WebDataset;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.xerial.snappy.SnappyHadoopCompatibleOutputStream;

/// The targets for the formats and codecs that have modules of their own.
final class FormatTargets {
  /// A damaged footer can claim any number of rows.
  private static final int MOST_ROWS = 2000;

  private static final int ROWS_AT_ONCE = 50;

  private FormatTargets() {}

  static byte[] parquetSeed(String name) {
    return DataFile.of(
            System.getProperty("millrace.root", ".")
                + "/formats/parquet/src/test/resources/"
                + name
                + ".parquet")
        .read();
  }

  static byte[] seedOf(String name) {
    return DataFile.of(
            System.getProperty("millrace.root", ".")
                + "/training/train/src/test/resources/fuzz/"
                + name)
        .read();
  }

  /// An index must give the elements that the stream does.
  static void jsonArray(byte[] input) {
    columns("json", input);
    var table =
        (RecordTable<?>)
            DataSource.of(
                    Formats.list(
                        Formats.named("json").orElseThrow(),
                        List.of(Memory.file("a", input)),
                        ReadSettings.defaults()))
                .table();
    System.setProperty("millrace.indexDir", "memory://indexes");
    assertThat(table.recordDataset().indexed().count()).isEqualTo(table.recordDataset().count());
  }

  static void megatron(byte[] index) {
    Memory.file("tokens.idx", index);
    columns("megatron", Memory.file("tokens.bin", new byte[12]));
  }

  static void filter(byte[] input) {
    var rows =
        RecordBatch.of(
            List.of(
                Row.of(
                        Feature.int64("n"),
                        LongTensor.scalar(1),
                        Feature.floats("x"),
                        FloatTensor.scalar(2))
                    .with("s", BytesTensor.scalar("a"))));
    try {
      Filter filter = Filter.parse(new String(input, UTF_8)).on(rows.schema());
      int column = rows.schema().indexOf(filter.columns().getFirst());
      if (column >= 0) {
        assertThat(filter.judge(_ -> ValueRange.of(rows.column(column).get(0))))
            .isNotEqualTo(
                filter.passing(rows).isEmpty() ? Filter.Verdict.ALL : Filter.Verdict.NONE);
      }
    } catch (IllegalArgumentException e) {
      throw new DataException(String.valueOf(e.getMessage()));
    }
  }

  static void parquet(byte[] input) {
    var _ =
        Parquet.read(List.of(Memory.file("a", input)))
            .take(MOST_ROWS)
            .skipErrors(MOST_ROWS, _ -> {})
            .toList();
  }

  /// Reads every column as it is stored, from the first and the second row of the first blocks.
  static void columns(String format, byte[] input) {
    columns(format, Memory.file("a", input));
  }

  private static void columns(String format, DataFile file) {
    Table table =
        DataSource.of(
                Formats.list(
                    Formats.named(format).orElseThrow(), List.of(file), ReadSettings.defaults()))
            .table();
    for (Schema schema : List.of(table.schema(), table.schema().flattened())) {
      for (Block block : table.blocks(schema).stream().limit(3).toList()) {
        readAll(table.read(block, schema, 0));
        if (block.rows() > 1) {
          readAll(table.read(block, schema, 1));
        }
      }
    }
  }

  private static void readAll(BlockReader reader) {
    try (reader) {
      for (int call = 0; call < MOST_ROWS / ROWS_AT_ONCE; call++) {
        try {
          RecordBatch batch = reader.next(ROWS_AT_ONCE);
          if (batch == null) {
            return;
          }
          // A copy goes through every offset.
          RecordBatch copy = RecordBatch.concatenate(List.of(batch, batch));
          copy.columns().forEach(column -> column.get(batch.rows()));
        } catch (BadRows bad) {
          assertThat(bad.count()).isPositive();
        }
      }
    }
  }

  /// Where the text of Arrow's note lies in `file`. Each begins with the mark that is four bytes of
  /// ones.
  private static MatchResult noteIn(byte[] file) {
    return Pattern.compile("/////[A-Za-z0-9+/]+=*")
        .matcher(new String(file, ISO_8859_1))
        .results()
        .findFirst()
        .orElseThrow();
  }

  static byte[] noteSeed(String name) {
    return Base64.getDecoder().decode(noteIn(parquetSeed(name)).group());
  }

  /// Puts the input in place of a file's note, at the length that it had.
  static void note(String name, byte[] input) {
    byte[] file = parquetSeed(name);
    byte[] text = Base64.getEncoder().encode(Arrays.copyOf(input, noteSeed(name).length));
    System.arraycopy(text, 0, file, noteIn(file).start(), text.length);
    columns("parquet", file);
  }

  static byte[] nestedJsonSeed() {
    return """
    {"g":[[1,null],[]],"m":{"u100":{"x":[1.5]}},"t":[{"r":"a","c":"b"},null],"j":"s"}
    {"g":null,"m":{"u200":null,"u300":{}},"t":[{"c":[{"k":true}]}],"j":{"a":1},"a.b":2}
    """
        .getBytes(UTF_8);
  }

  static byte[] jsonSeed() {
    return "{\"a\":1,\"b\":{\"c\":[1.5,null],\"d\":\"\\u00e9\"}}\r\n\n{\"e\":[{\"f\":true}],\"a\":-2e3}\n{\"a\":1.5,\"g\":-20,\"b\":{\"d\":\"x\"}}"
        .getBytes(UTF_8);
  }

  /// A tab before each line leaves it to Jackson, which must agree with the scanner of plain lines.
  static void jsonLines(byte[] input) {
    List<List<Row>> both =
        Stream.of("\n", "\n\t")
            .map(end ->
                JsonLines.read(
                        List.of(
                            Memory.file(
                                "b",
                                ("{}\n" + new String(input, ISO_8859_1))
                                    .replace("\u00ef\u00bb\u00bf", "")
                                    .replace("\n", end)
                                    .getBytes(ISO_8859_1))),
                        Feature.floats("a").withDefault(0),
                        Feature.bytes("b.d").withDefault(""),
                        Feature.float64("g").withDefault(0))
                    .skipErrors(9999, _ -> {})
                    .toList())
            .toList();
    assertThat(both.getFirst()).isEqualTo(both.getLast());
    readBothWays(JsonLines.read(List.of(Memory.file("a", input))));
  }

  static byte[] tarSeed() {
    var bytes = new ByteArrayOutputStream();
    try (var tar = new TarArchiveOutputStream(bytes)) {
      tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      for (String name : List.of("1.a", "1.b", "long".repeat(30) + ".a")) {
        var entry = new TarArchiveEntry(name);
        entry.setSize(1);
        tar.putArchiveEntry(entry);
        tar.write('7');
        tar.closeArchiveEntry();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static void tar(byte[] input) {
    readBothWays(WebDataset.read(List.of(Memory.file("a", input))));
  }

  static byte[] blocksSeed() {
    var bytes = new ByteArrayOutputStream();
    try (var out = new SnappyHadoopCompatibleOutputStream(bytes, 1024)) {
      out.write("a line\n".repeat(400).getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static void blocks(byte[] input) {
    var _ = TextLines.read(Memory.file("a", input).path()).count();
  }

  /// A file may be refused as a whole when its index is built.
  private static void readBothWays(Dataset<Row> rows) {
    System.setProperty("millrace.indexDir", "memory://indexes");
    var _ = rows.isIndexable() ? rows.indexed().cardinality() : null;
    Fuzz.readBothWays(rows, row -> row);
  }
}
