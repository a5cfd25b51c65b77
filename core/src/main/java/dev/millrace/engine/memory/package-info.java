/// The byte budget that all the buffers of a pass share.
@NullMarked
package dev.millrace.engine.memory;

import org.jspecify.annotations.NullMarked;
