/// Learns from a feature's values how a model should encode it.
@NullMarked
package dev.millrace.train.adapt;

import org.jspecify.annotations.NullMarked;
