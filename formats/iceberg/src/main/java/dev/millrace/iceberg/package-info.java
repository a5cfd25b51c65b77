/// Iceberg tables.
@NullMarked
package dev.millrace.iceberg;

import org.jspecify.annotations.NullMarked;
