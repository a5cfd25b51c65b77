/// Runs a stage ahead of its consumer, on other threads.
@NullMarked
package dev.millrace.engine.async;

import org.jspecify.annotations.NullMarked;
