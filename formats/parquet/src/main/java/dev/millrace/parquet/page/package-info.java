/// Reads, decompresses and decodes the pages of one column.
@NullMarked
package dev.millrace.parquet.page;

import org.jspecify.annotations.NullMarked;
