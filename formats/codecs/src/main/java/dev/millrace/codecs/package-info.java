/// The codecs for zstd, Snappy, LZ4, bzip2 and xz. Readers find them by themselves.
@NullMarked
package dev.millrace.codecs;

import org.jspecify.annotations.NullMarked;
