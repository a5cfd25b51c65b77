/// Reads a file's footer: its columns, and where their pages lie.
@NullMarked
package dev.millrace.parquet.footer;

import org.jspecify.annotations.NullMarked;
