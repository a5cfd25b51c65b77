/// Workers on a Spark cluster, and DataFrames to and from TFRecord.
@NullMarked
package dev.millrace.spark;

import org.jspecify.annotations.NullMarked;
