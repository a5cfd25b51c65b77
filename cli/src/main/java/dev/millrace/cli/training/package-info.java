/// Turns data of any format into a model and its batches.
@NullMarked
package dev.millrace.cli.training;

import org.jspecify.annotations.NullMarked;
