/// Prepares rows to be written as TFRecord shards.
@NullMarked
package dev.millrace.convert;

import org.jspecify.annotations.NullMarked;
