/// Lets a run that an earlier release began read its data as it did then.
@NullMarked
package dev.millrace.release;

import org.jspecify.annotations.NullMarked;
