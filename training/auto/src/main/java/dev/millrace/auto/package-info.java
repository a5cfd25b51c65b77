/// Infers a learning problem from data, and builds a model for it. Start at
/// [dev.millrace.auto.Problem].
@NullMarked
package dev.millrace.auto;

import org.jspecify.annotations.NullMarked;
