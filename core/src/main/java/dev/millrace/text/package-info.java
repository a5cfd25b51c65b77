/// Files of text lines and of fixed-length records.
@NullMarked
package dev.millrace.text;

import org.jspecify.annotations.NullMarked;
