package dev.millrace.hadoop;

import dev.millrace.error.StorageException;
import dev.millrace.storage.Storage;
import dev.millrace.storage.StorageProvider;
import org.apache.hadoop.conf.Configuration;

/// Hadoop's file systems. With this module and Hadoop's client present, `hdfs://` paths just work.
/// So do `s3a://`, `abfss://` and any other scheme that Hadoop has a class for and Millrace has
/// not.
///
/// The settings are those in `HADOOP_CONF_DIR`, on the class path and in the system properties
/// `spark.hadoop.*`, until [#use] names others. `millrace-spark` passes the job's own.
public final class Hadoop implements StorageProvider {
  /// Called by the service loader. It loads none of Hadoop's classes, which may be absent.
  public Hadoop() {}

  /// Makes paths that are given as text use `configuration`, in this whole process.
  public static void use(Configuration configuration) {
    SharedSettings.use(configuration);
  }

  /// Returns a storage with settings of its own, for `DataFile.of(storage, path)`.
  public static Storage storage(Configuration configuration) {
    return SharedSettings.storageWith(configuration);
  }

  @Override
  public String scheme() {
    return "hdfs";
  }

  @Override
  public boolean alsoServes(String scheme) {
    return hasClient() && SharedSettings.knows(scheme);
  }

  @Override
  public Storage storage() {
    if (!hasClient()) {
      throw new StorageException(
          "hdfs://",
          "Hadoop's client is not on the class path; add org.apache.hadoop:hadoop-client-runtime",
          null);
    }
    return SharedSettings.STORAGE;
  }

  private static boolean hasClient() {
    return Hadoop.class.getResource("/org/apache/hadoop/fs/FileSystem.class") != null;
  }
}
