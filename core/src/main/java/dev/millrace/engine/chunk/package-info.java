/// Chunks, which carry elements between stages, with each element's origin and the position of the
/// chunk.
@NullMarked
package dev.millrace.engine.chunk;

import org.jspecify.annotations.NullMarked;
