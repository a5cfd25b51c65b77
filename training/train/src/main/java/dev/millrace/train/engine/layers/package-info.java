/// Builds the TensorFlow ops of a forward pass: the inputs' encodings, and the layers.
@NullMarked
package dev.millrace.train.engine.layers;

import org.jspecify.annotations.NullMarked;
