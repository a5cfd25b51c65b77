/// Finds out what the paths on the command line hold.
@NullMarked
package dev.millrace.cli.data;

import org.jspecify.annotations.NullMarked;
