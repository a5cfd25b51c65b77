/// The engine for `Sequential` models, which builds one TensorFlow graph for a whole training step.
@NullMarked
package dev.millrace.train.engine.graph;

import org.jspecify.annotations.NullMarked;
