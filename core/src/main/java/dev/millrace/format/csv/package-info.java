/// The plug-in for CSV files.
@NullMarked
package dev.millrace.format.csv;

import org.jspecify.annotations.NullMarked;
