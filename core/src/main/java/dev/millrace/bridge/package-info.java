/// Lets the readers make datasets of their own plans. Internal.
@NullMarked
package dev.millrace.bridge;

import org.jspecify.annotations.NullMarked;
