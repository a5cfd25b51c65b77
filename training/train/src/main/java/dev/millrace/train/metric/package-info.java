/// Computes metrics from sums, which workers can add up.
@NullMarked
package dev.millrace.train.metric;

import org.jspecify.annotations.NullMarked;
