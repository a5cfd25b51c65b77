/// What a table format, such as Delta Lake, tells the Parquet reader: its columns, its files and
/// their deleted rows.
@NullMarked
package dev.millrace.parquet.snapshot;

import org.jspecify.annotations.NullMarked;
