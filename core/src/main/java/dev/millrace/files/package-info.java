/// The stage that reads the records of files, one file after another.
@NullMarked
package dev.millrace.files;

import org.jspecify.annotations.NullMarked;
