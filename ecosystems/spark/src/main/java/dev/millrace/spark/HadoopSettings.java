package dev.millrace.spark;

import dev.millrace.hadoop.Hadoop;
import java.io.Serializable;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.util.SerializableConfiguration;

/// Carries a job's Hadoop configuration to its executors, so that `hdfs://` and like paths mean the
/// same there.
record HadoopSettings(SerializableConfiguration settings) implements Serializable {
  /// Takes the job's settings, and uses them on the driver.
  static HadoopSettings of(Configuration configuration) {
    Hadoop.use(configuration);
    return new HadoopSettings(new SerializableConfiguration(configuration));
  }

  void useOnExecutor() {
    Hadoop.use(settings.value());
  }
}
