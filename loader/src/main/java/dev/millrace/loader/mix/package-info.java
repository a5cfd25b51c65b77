/// Mixes sources by their weights, which may move with the steps.
@NullMarked
package dev.millrace.loader.mix;

import org.jspecify.annotations.NullMarked;
