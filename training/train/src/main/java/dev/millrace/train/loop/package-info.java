/// The training loop: epochs, checkpoints, and agreement between the workers. It knows a model only
/// as an `Engine`.
@NullMarked
package dev.millrace.train.loop;

import org.jspecify.annotations.NullMarked;
