/// The records that pass between the training loop, the engines and storage.
@NullMarked
package dev.millrace.train.state;

import org.jspecify.annotations.NullMarked;
