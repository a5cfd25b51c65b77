/// CSV files, as people have them.
@NullMarked
package dev.millrace.csv;

import org.jspecify.annotations.NullMarked;
