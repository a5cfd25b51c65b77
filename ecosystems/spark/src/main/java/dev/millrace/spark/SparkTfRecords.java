package dev.millrace.spark;

import dev.millrace.DatasetIterator;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.tfrecord.Compression;
import dev.millrace.tfrecord.TfRecordWriter;
import dev.millrace.tfrecord.TfRecords;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.TaskCompletionListener;

/// Converts DataFrames to TFRecord shards of `Example`s and back, one task for each shard.
///
/// Whole numbers and booleans are int64 lists, and so are dates (days since 1970), timestamps
/// (microseconds) and decimals of up to 18 whole digits. Floats, doubles and other decimals are
/// float lists. Strings and binary values are bytes lists. An array is a longer list, a struct's
/// fields are called `parent.child`, and a null is an absent feature. Every executor must reach the
/// folder.
public final class SparkTfRecords {
  /// What a task gives in place of a count, if it does not find the hidden file that the driver has
  /// put into the folder.
  private static final long UNSEEN = -1;

  private SparkTfRecords() {}

  /// Writes each partition to `folder/part-00000-of-00008.tfrecord`, and then `_SUCCESS`. Returns
  /// the number of records. If it fails, the shards are removed, but for any that a task is
  /// committing just then.
  ///
  /// @throws StorageException if the folder is not empty, or is not the same one on the executors
  /// @throws IllegalArgumentException if a column is of a type that an `Example` cannot hold
  public static long write(Dataset<Row> frame, String folder) {
    return write(frame, folder, Rounding.REFUSE);
  }

  /// Like [#write(Dataset, String)], which refuses a double or a decimal that float32 would change.
  public static long write(Dataset<Row> frame, String folder, Rounding rounding) {
    var codec = new RowCodec(frame.schema());
    var hadoop = HadoopSettings.of(frame.sparkSession().sparkContext().hadoopConfiguration());
    DataFile target = DataFile.of(folder);
    if (target.walk().stream().anyMatch(file -> !file.name().startsWith("."))) {
      throw new StorageException(
          folder, "the folder is not empty, and old and new shards would mix", null);
    }
    var rows = frame.javaRDD();
    int shards = rows.getNumPartitions();
    String token = ".millrace-" + UUID.randomUUID();
    target.resolve(token).write(new byte[0]);
    boolean complete = false;
    try {
      long count =
          rows.mapPartitionsWithIndex(
                  (shard, own) -> {
                    hadoop.useOnExecutor();
                    if (!DataFile.of(folder).resolve(token).isFile()) {
                      return List.of(UNSEEN).iterator();
                    }
                    try (TfRecordWriter writer =
                        TfRecords.writer(shard(folder, shard, shards), Compression.NONE)) {
                      own.forEachRemaining(row -> writer.write(codec.toExample(row, rounding)));
                      TaskContext.get().killTaskIfInterrupted();
                      writer.commit();
                      return List.of(writer.records()).iterator();
                    }
                  },
                  false)
              .fold(0L, (a, b) -> a == UNSEEN || b == UNSEEN ? UNSEEN : a + b);
      if (count == UNSEEN) {
        throw new StorageException(
            folder,
            "the executors do not see the folder that the driver sees, so the shards would stay on their own disks; write to a bucket, to hdfs:// or to a shared disk",
            null);
      }
      target.resolve("_SUCCESS").write(new byte[0]);
      complete = true;
      return count;
    } finally {
      target.resolve(token).delete();
      for (int shard = 0; !complete && shard < shards; shard++) {
        shard(folder, shard, shards).delete();
      }
    }
  }

  private static DataFile shard(String folder, int shard, int shards) {
    return DataFile.of(folder)
        .resolve(String.format(Locale.ROOT, "part-%05d-of-%05d.tfrecord", shard, shards));
  }

  /// Returns the records in a file, a folder or a glob as the columns of `schema`.
  public static Dataset<Row> read(SparkSession spark, String pattern, StructType schema) {
    var codec = new RowCodec(schema);
    boolean javaTime =
        Boolean.parseBoolean(spark.conf().get("spark.sql.datetime.java8API.enabled"));
    var hadoop = HadoopSettings.of(spark.sparkContext().hadoopConfiguration());
    List<String> files = DataFile.of(pattern).list().stream().map(DataFile::path).toList();
    return spark.createDataFrame(
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .parallelize(files, files.size())
            .flatMap(file -> {
              hadoop.useOnExecutor();
              DatasetIterator<Row> rows =
                  TfRecords.read(file).map(record -> codec.toRow(record, javaTime)).iterator();
              TaskContext.get()
                  .addTaskCompletionListener((TaskCompletionListener) _ -> rows.close());
              return rows;
            }),
        schema);
  }
}
