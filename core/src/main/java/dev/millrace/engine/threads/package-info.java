/// The shared CPU pool, and waiting for another thread's result.
@NullMarked
package dev.millrace.engine.threads;

import org.jspecify.annotations.NullMarked;
