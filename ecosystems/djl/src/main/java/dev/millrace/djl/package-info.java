/// A Millrace dataset as a DJL dataset.
@NullMarked
package dev.millrace.djl;

import org.jspecify.annotations.NullMarked;
