/// Loads TensorFlow, runs its sessions, and copies tensors in and out.
@NullMarked
package dev.millrace.train.tensorflow;

import org.jspecify.annotations.NullMarked;
