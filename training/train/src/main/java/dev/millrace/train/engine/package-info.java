/// What the training loop needs from a running model, and what the engines share.
@NullMarked
package dev.millrace.train.engine;

import org.jspecify.annotations.NullMarked;
