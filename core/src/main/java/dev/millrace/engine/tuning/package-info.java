/// Decides how long chunks are, and how much work a stage may have in flight.
@NullMarked
package dev.millrace.engine.tuning;

import org.jspecify.annotations.NullMarked;
