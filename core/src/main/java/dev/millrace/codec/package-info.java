/// Compression formats, which plug in as services.
@NullMarked
package dev.millrace.codec;

import org.jspecify.annotations.NullMarked;
