/// Reads data once, and summarises each feature.
@NullMarked
package dev.millrace.auto.survey;

import org.jspecify.annotations.NullMarked;
