/// Explains plans, and finds their pitfalls. Internal.
@NullMarked
package dev.millrace.advice;

import org.jspecify.annotations.NullMarked;
