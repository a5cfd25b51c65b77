/// Short programs that use the public API. Run one with `./dev example NAME ARGS`.
@NullMarked
package dev.millrace.examples;

import org.jspecify.annotations.NullMarked;
