/// Record indexes, and reading by them.
@NullMarked
package dev.millrace.index;

import org.jspecify.annotations.NullMarked;
