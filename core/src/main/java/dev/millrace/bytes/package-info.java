/// From a file's bytes to its records: decompression, buffering and framing. Internal.
@NullMarked
package dev.millrace.bytes;

import org.jspecify.annotations.NullMarked;
