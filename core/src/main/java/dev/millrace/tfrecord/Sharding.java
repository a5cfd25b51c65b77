package dev.millrace.tfrecord;

import dev.millrace.bytes.Frames;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/// Writes a dataset as TFRecord shards. It is immutable: each setting returns a new one.
///
/// ```java
/// List<DataFile> shards = TfRecords.shards("out/train").count(8).write(records);
/// ```
///
/// By default a new shard starts at 128 MB. If writing fails, no shard is left.
public final class Sharding {
  private static final long DEFAULT_BYTES = 128_000_000;

  private final DataFile prefix;
  private final int count;
  private final long maxRecords;
  private final long maxBytes;
  private final Compression compression;

  Sharding(DataFile prefix) {
    this(prefix, 0, Long.MAX_VALUE, DEFAULT_BYTES, Compression.NONE);
  }

  private Sharding(
      DataFile prefix, int count, long maxRecords, long maxBytes, Compression compression) {
    this.prefix = prefix;
    this.count = count;
    this.maxRecords = maxRecords;
    this.maxBytes = maxBytes;
    this.compression = compression;
  }

  /// Deals the records in turn to exactly `shards` files, named `PREFIX-00000-of-00008.tfrecord`,
  /// whatever their sizes.
  public Sharding count(int shards) {
    return new Sharding(prefix, (int) positive(shards), maxRecords, maxBytes, compression);
  }

  /// Starts a new shard, named `PREFIX-00000.tfrecord`, after `records` records.
  public Sharding maxRecords(long records) {
    return new Sharding(prefix, 0, positive(records), maxBytes, compression);
  }

  /// Starts a new shard, named `PREFIX-00000.tfrecord`, before one would pass `bytes` uncompressed.
  public Sharding maxBytes(long bytes) {
    return new Sharding(prefix, 0, maxRecords, positive(bytes), compression);
  }

  /// Compresses the shards, whose names then end in `.gz` or `.z`.
  public Sharding compression(Compression kind) {
    return new Sharding(prefix, count, maxRecords, maxBytes, kind);
  }

  private static long positive(long value) {
    if (value < 1) {
      throw new IllegalArgumentException("the number must be 1 or more, but is " + value);
    }
    return value;
  }

  /// Writes one epoch of `records`, and returns the shards.
  ///
  /// @throws StorageException if shards of this prefix exist, since old and new ones would mix
  public List<DataFile> write(Iterable<byte[]> records) {
    refuseOldShards();
    var files = new ArrayList<DataFile>();
    var open = new ArrayList<TfRecordWriter>();
    boolean complete = false;
    try {
      while (open.size() < Math.max(1, count)) {
        open.add(start(files));
      }
      var written = new AtomicLong();
      records.forEach(payload -> {
        TfRecordWriter writer = open.get((int) (written.getAndIncrement() % open.size()));
        if (count == 0
            && writer.records() > 0
            && (writer.records() == maxRecords
                || writer.bytes() + payload.length + Frames.OVERHEAD > maxBytes)) {
          writer.commit();
          writer = start(files);
          open.set(0, writer);
        }
        writer.write(payload);
      });
      open.forEach(TfRecordWriter::commit);
      complete = true;
      return List.copyOf(files);
    } finally {
      if (!complete) {
        open.forEach(TfRecordWriter::discard);
        files.forEach(DataFile::delete);
      }
    }
  }

  private TfRecordWriter start(List<DataFile> files) {
    String name =
        String.format(Locale.ROOT, "%s-%05d", prefix.name(), files.size())
            + (count == 0 ? "" : String.format(Locale.ROOT, "-of-%05d", count))
            + switch (compression) {
              case NONE -> ".tfrecord";
              case GZIP -> ".tfrecord.gz";
              case ZLIB -> ".tfrecord.z";
            };
    DataFile file = prefix.sibling(name);
    var writer = new TfRecordWriter(file, compression);
    files.add(file);
    return writer;
  }

  private void refuseOldShards() {
    List<DataFile> neighbours;
    try {
      neighbours = prefix.sibling("*-[0-9][0-9][0-9][0-9][0-9]*.tfrecord*").list();
    } catch (StorageException _) {
      return; // There are none, or the folder cannot be used, which writing then reports.
    }
    for (DataFile old : neighbours) {
      if (old.name().matches(Pattern.quote(prefix.name()) + "-\\d{5,}(-of-\\d+)?\\.tfrecord.*")) {
        throw new StorageException(
            old.path(), "shards of this name exist already; delete them or write elsewhere", null);
      }
    }
  }
}
