/// Immutable heap tensors, rows of named tensors, and batches.
@NullMarked
package dev.millrace.tensor;

import org.jspecify.annotations.NullMarked;
