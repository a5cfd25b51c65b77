/// Keeps two runs from writing into one folder.
@NullMarked
package dev.millrace.lock;

import org.jspecify.annotations.NullMarked;
