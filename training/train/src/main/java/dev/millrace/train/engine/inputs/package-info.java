/// Turns features into a model's input. Each encoding is written twice: in Java for training, which
/// is fast on wide tables and on strings, and as ops for the export.
@NullMarked
package dev.millrace.train.engine.inputs;

import org.jspecify.annotations.NullMarked;
