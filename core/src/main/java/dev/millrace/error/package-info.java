/// What a pipeline throws, and where the element at fault came from.
@NullMarked
package dev.millrace.error;

import org.jspecify.annotations.NullMarked;
