/// The command line's workers, on Spark.
@NullMarked
package dev.millrace.cli.spark;

import org.jspecify.annotations.NullMarked;
