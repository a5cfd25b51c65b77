/// Decides what a model predicts, which features it reads and how, and which layers it has.
@NullMarked
package dev.millrace.auto.infer;

import org.jspecify.annotations.NullMarked;
