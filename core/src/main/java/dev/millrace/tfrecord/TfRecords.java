package dev.millrace.tfrecord;

import dev.millrace.Dataset;
import dev.millrace.storage.DataFile;
import java.util.List;

/// Reads and writes TFRecord files.
///
/// ```java
/// TfRecords.write(rows.map(Examples::toBytes), "out/train.tfrecord");
/// Dataset<byte[]> records = Dataset.listFiles("out/*.tfrecord").interleave(TfRecords::read, AUTOTUNE);
/// ```
///
/// Both checksums of every record are verified. Gzip and zlib are found by content, not by name.
public final class TfRecords {
  private TfRecords() {}

  /// Returns a reader to change settings on.
  public static TfRecordReader reader() {
    return TfRecordReader.DEFAULT;
  }

  /// Returns the payloads in a file, a folder or a glob, one file after another in sorted order.
  public static Dataset<byte[]> read(String pattern) {
    return read(DataFile.of(pattern));
  }

  /// Returns the payloads in `file`. A record may have 1 GiB, or an eighth of the heap if less.
  public static Dataset<byte[]> read(DataFile file) {
    return read(List.of(file));
  }

  /// Returns the payloads in `files`, one file after another.
  public static Dataset<byte[]> read(List<DataFile> files) {
    return reader().read(files);
  }

  /// Returns the payloads in `files`, and refuses a record of more than `maxRecordBytes`.
  public static Dataset<byte[]> read(List<DataFile> files, int maxRecordBytes) {
    return reader().maxRecordBytes(maxRecordBytes).read(files);
  }

  /// Writes the text index of one uncompressed file that DALI and other readers take. Millrace
  /// reads one that lies beside `x.tfrecord` as `x.tfrecord.idx` or `x.idx`, in place of the file.
  public static void writeDaliIndex(DataFile file, DataFile index) {
    var _ = file.stat();
    reader().plan(List.of(file)).references().writeDali(index);
  }

  /// Starts an uncompressed file.
  public static TfRecordWriter writer(String path) {
    return writer(DataFile.of(path), Compression.NONE);
  }

  /// Starts a file.
  public static TfRecordWriter writer(DataFile file, Compression compression) {
    return new TfRecordWriter(file, compression);
  }

  /// Writes one epoch of `records` to an uncompressed file, and returns how many there were.
  public static long write(Iterable<byte[]> records, String path) {
    try (TfRecordWriter writer = writer(path)) {
      records.forEach(writer::write);
      writer.commit();
      return writer.records();
    }
  }

  /// Returns a writer of shards whose names start with `prefix`, such as `out/train`.
  public static ShardWriter shards(String prefix) {
    return new ShardWriter(DataFile.of(prefix));
  }
}
