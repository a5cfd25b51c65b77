/// HDFS and Hadoop's other file systems, as `hdfs://`, `s3a://` and `abfss://` paths.
@NullMarked
package dev.millrace.hadoop;

import org.jspecify.annotations.NullMarked;
