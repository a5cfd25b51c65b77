/// Suggestions for mistyped names.
@NullMarked
package dev.millrace.spelling;

import org.jspecify.annotations.NullMarked;
