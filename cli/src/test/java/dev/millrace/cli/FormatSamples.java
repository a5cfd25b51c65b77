package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.image.Images;
import dev.millrace.pairs.PairsFormat;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.UInt8Tensor;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/// One row for each format: how to write a small data set in it, and how to damage one record.
///
/// Every data set has 12 records. Half have the label 0 and half the label 1, and the other feature
/// gives the label away.
record FormatSamples(String name, String feature, Writer writer, UnaryOperator<byte[]> damage) {
  static final int RECORDS = 12;
  private static final int FILES = 4;

  /// The records as pyarrow writes them in streams, one to a batch, and the metadata that pyiceberg
  /// writes for their Parquet files.
  private static final DataFile FIXTURES =
      DataFile.of(Run.ROOT + "/cli/src/test/resources/contract");

  interface Writer {
    void write(DataFile folder, int file, List<Integer> records);
  }

  static List<FormatSamples> all() {
    return List.of(
        new FormatSamples(
            "tfrecord",
            "x",
            (folder, file, records) ->
                TfRecords.write(
                    records.stream()
                        .map(i ->
                            Examples.toBytes(
                                Row.of(
                                    Feature.floats("x"),
                                    FloatTensor.scalar(x(i)),
                                    Feature.int64("label"),
                                    LongTensor.scalar(i % 2))))
                        .toList(),
                    folder.resolve("part" + file).path()),
            bytes -> {
              bytes[20] ^= 1;
              return bytes;
            }),
        new FormatSamples(
            "csv", "x", text("x,label", i -> x(i) + "," + i % 2), lastLineAs("1.5,0,extra")),
        new FormatSamples(
            "pairs",
            "x",
            (folder, file, records) ->
                folder.resolve("part" + file).write(pairs(records, FormatSamples::x, i -> i % 2)),
            bytes -> Arrays.copyOf(bytes, bytes.length - 1)),
        new FormatSamples("jsonl", "x", text("", FormatSamples::object), lastLineAs("{\"x\":")),
        new FormatSamples(
            "json",
            "x",
            (folder, file, records) ->
                folder
                    .resolve("part" + file)
                    .write(
                        records.stream()
                            .map(FormatSamples::object)
                            .collect(joining(",\n", "[", "]"))
                            .getBytes(UTF_8)),
            bytes -> new String(bytes, UTF_8).replaceFirst("\\{[^{]*]$", "7]").getBytes(UTF_8)),
        new FormatSamples(
            "npy", "x", FormatSamples::writeNpy, bytes -> Arrays.copyOf(bytes, bytes.length - 1)),
        new FormatSamples(
            "arrow",
            "x",
            (folder, file, _) ->
                folder.resolve("part" + file).write(FIXTURES.resolve(file + ".arrow").read()),
            bytes -> Arrays.copyOf(bytes, bytes.length - 12)),
        new FormatSamples(
            "parquet", "x", FormatSamples::writeParquet, FormatSamples::damageParquet),
        new FormatSamples("delta", "x", FormatSamples::writeDelta, FormatSamples::damageParquet),
        new FormatSamples(
            "iceberg",
            "x",
            (folder, file, records) -> {
              writeParquet(folder.resolve("data"), file, records);
              FIXTURES
                  .resolve("metadata")
                  .walk()
                  .forEach(each -> folder.resolve("metadata/" + each.name()).write(each.read()));
            },
            FormatSamples::damageParquet),
        new FormatSamples(
            "webdataset",
            "png",
            FormatSamples::writeTar,
            bytes -> Arrays.copyOf(bytes, bytes.length - 1500)),
        new FormatSamples(
            "images",
            "image",
            (folder, _, records) ->
                records.forEach(i -> folder.resolve(i % 2 + "/" + i + ".png").write(png(i))),
            bytes -> Arrays.copyOf(bytes, bytes.length / 2)));
  }

  private static byte[] png(int record) {
    var pixels = new byte[8 * 8];
    Arrays.fill(pixels, (byte) (200 * (record % 2) + record));
    return Images.encodePng(UInt8Tensor.wrap(pixels, 8, 8, 1));
  }

  private static String object(int record) {
    return "{\"x\":" + x(record) + ",\"label\":" + record % 2 + "}";
  }

  private static void writeNpy(DataFile folder, int file, List<Integer> records) {
    String header =
        "{'descr': [('x', '<f4'), ('label', '<i8')], 'fortran_order': False, 'shape': (3,), }\n";
    ByteBuffer bytes =
        ByteBuffer.allocate(10 + header.length() + 12 * records.size())
            .order(ByteOrder.LITTLE_ENDIAN);
    bytes
        .put("\223NUMPY\1\0".getBytes(ISO_8859_1))
        .putShort((short) header.length())
        .put(header.getBytes(UTF_8));
    records.forEach(i -> bytes.putFloat(x(i)).putLong(i % 2));
    folder.resolve("part" + file).write(bytes.array());
  }

  private static void writeParquet(DataFile folder, int file, List<Integer> records) {
    String fixture =
        "/formats/parquet/src/test/resources/contract/"
            + records.getFirst() / records.size()
            + ".parquet";
    folder.resolve("part" + file).write(DataFile.of(Run.ROOT + fixture).read());
  }

  private static byte[] damageParquet(byte[] file) {
    file[firstValue(file)] ^= 1;
    return file;
  }

  /// Adds each file in a commit of its own.
  private static void writeDelta(DataFile folder, int file, List<Integer> records) {
    writeParquet(folder, file, records);
    String schema =
        """
        {"type":"struct","fields":[{"name":"x","type":"float","nullable":true,"metadata":{}},\
        {"name":"label","type":"long","nullable":true,"metadata":{}}]}\
        """;
    String start =
        """
        {"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
        {"metaData":{"id":"a","format":{"provider":"parquet","options":{}},"schemaString":"%s",\
        "partitionColumns":[],"configuration":{}}}
        """
            .formatted(schema.replace("\"", "\\\""));
    String added =
        """
        {"add":{"path":"part%d","partitionValues":{},"size":%d,"modificationTime":0,"dataChange":true}}
        """
            .formatted(file, folder.resolve("part" + file).stat().size());
    folder
        .resolve("_delta_log/%020d.json".formatted(file))
        .write(((file == 0 ? start : "") + added).getBytes(UTF_8));
  }

  /// Returns a file of [PairsFormat].
  static byte[] pairs(List<Integer> records, IntToDoubleFunction x, IntUnaryOperator label) {
    ByteBuffer file =
        ByteBuffer.allocate(
                PairsFormat.SIGNATURE.length() + records.size() * PairsFormat.RECORD_BYTES)
            .put(PairsFormat.SIGNATURE.getBytes(UTF_8));
    records.forEach(i -> file.putDouble(x.applyAsDouble(i)).putLong(label.applyAsInt(i)));
    return file.array();
  }

  /// Returns where the second Parquet file's first page holds its value. The statistics in the
  /// page's header come before it.
  private static int firstValue(byte[] file) {
    String value =
        new String(
            ByteBuffer.allocate(8)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putShort((short) 0)
                .put((byte) 2)
                .put((byte) 1)
                .putFloat(x(3))
                .array(),
            ISO_8859_1);
    return new String(file, ISO_8859_1).indexOf(value) + 4;
  }

  private static void writeTar(DataFile folder, int file, List<Integer> records) {
    var bytes = new ByteArrayOutputStream();
    try (var tar = new TarArchiveOutputStream(bytes)) {
      for (int i : records) {
        addMember(tar, i + ".label", String.valueOf(i % 2).getBytes(UTF_8));
        addMember(tar, i + ".png", png(i));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    folder.resolve("part" + file).write(bytes.toByteArray());
  }

  private static void addMember(TarArchiveOutputStream tar, String name, byte[] content)
      throws IOException {
    var entry = new TarArchiveEntry(name);
    entry.setSize(content.length);
    tar.putArchiveEntry(entry);
    tar.write(content);
    tar.closeArchiveEntry();
  }

  private static float x(int record) {
    return record % 2 * 100 + record + 0.5f;
  }

  private static Writer text(String header, IntFunction<String> line) {
    return (folder, file, records) ->
        folder
            .resolve("part" + file)
            .write(
                records.stream()
                    .map(line::apply)
                    .collect(joining("\n", header + "\n", "\n"))
                    .getBytes(UTF_8));
  }

  private static UnaryOperator<byte[]> lastLineAs(String line) {
    return bytes -> new String(bytes, UTF_8).replaceFirst("[^\n]*\n$", line + "\n").getBytes(UTF_8);
  }

  /// Writes the data set into `folder`, and returns the folder's path. Except for images, the
  /// files' names do not show their format.
  String write(Path folder) {
    int each = RECORDS / FILES;
    for (int file = 0; file < FILES; file++) {
      writer.write(
          DataFile.of(folder),
          file,
          IntStream.range(file * each, (file + 1) * each).boxed().toList());
    }
    return folder.toString();
  }

  /// Returns whether any bytes are a sound record, so that only a file's length can be wrong.
  boolean isDamagedWhole() {
    return name.equals("npy") || name.equals("arrow");
  }

  @Override
  public String toString() {
    return name;
  }
}
