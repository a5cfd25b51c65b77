/// Reads Parquet.
@NullMarked
package dev.millrace.parquet;

import org.jspecify.annotations.NullMarked;
