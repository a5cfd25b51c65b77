/// Reads JSON Lines.
@NullMarked
package dev.millrace.json;

import org.jspecify.annotations.NullMarked;
