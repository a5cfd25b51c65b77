/// The engine for Keras models that `millrace_keras.py` has exported.
@NullMarked
package dev.millrace.train.engine.keras;

import org.jspecify.annotations.NullMarked;
