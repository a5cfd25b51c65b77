/// Training on the TensorFlow runtime. Start at [dev.millrace.train.Sequential].
@NullMarked
package dev.millrace.train;

import org.jspecify.annotations.NullMarked;
