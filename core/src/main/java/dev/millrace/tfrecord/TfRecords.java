package dev.millrace.tfrecord;

import dev.millrace.Dataset;
import dev.millrace.bridge.Datasets;
import dev.millrace.bytes.Cutter;
import dev.millrace.bytes.FilesPlan;
import dev.millrace.bytes.FrameRecords;
import dev.millrace.bytes.Limit;
import dev.millrace.bytes.Records;
import dev.millrace.bytes.SplitFrames;
import dev.millrace.bytes.Window;
import dev.millrace.engine.Source;
import dev.millrace.index.ReferencesPlan;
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
  private static final String SETTING = "maxRecordBytes (--max-record-bytes)";
  private static final Limit DEFAULT_LIMIT = Limit.withinHeap(1 << 30, SETTING);

  private TfRecords() {}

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
    return read(files, DEFAULT_LIMIT);
  }

  /// Returns the payloads in `files`, and refuses a record of more than `maxRecordBytes`.
  public static Dataset<byte[]> read(List<DataFile> files, int maxRecordBytes) {
    return read(files, new Limit(maxRecordBytes, SETTING));
  }

  private static Dataset<byte[]> read(List<DataFile> files, Limit limit) {
    return Datasets.of(plan(files, limit));
  }

  private static FilesPlan<byte[]> plan(List<DataFile> files, Limit limit) {
    return new FilesPlan<>(
        files,
        (context, file, offset, record) -> SplitFrames.open(context, file, offset, record, limit),
        Source.Unit.RECORD,
        "read TFRecord",
        file -> new FrameCutter(file, limit));
  }

  private record FrameCutter(DataFile file, Limit limit) implements Cutter<byte[]> {
    @Override
    public String identity() {
      return "TFRecord";
    }

    @Override
    public Window open(long offset) {
      return Window.raw(file, offset);
    }

    @Override
    public Records<byte[]> over(Window window, long record) {
      return new FrameRecords(window, record, limit);
    }
  }

  /// Writes the text index of one uncompressed file that DALI and other readers take. Millrace
  /// reads one that lies beside `x.tfrecord` as `x.tfrecord.idx` or `x.idx`, in place of the file.
  public static void writeDaliIndex(DataFile file, DataFile index) {
    var _ = file.stat();
    new ReferencesPlan<>(plan(List.of(file), DEFAULT_LIMIT)).writeDali(index);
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
