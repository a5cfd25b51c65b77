/// Reads the rows of many files as a dataset.
@NullMarked
package dev.millrace.parquet.table;

import org.jspecify.annotations.NullMarked;
