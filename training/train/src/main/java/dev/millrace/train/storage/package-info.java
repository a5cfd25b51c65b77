/// Writes and reads what training stores: checkpoints, SavedModels and TensorBoard's events.
@NullMarked
package dev.millrace.train.storage;

import org.jspecify.annotations.NullMarked;
