/// Input streams that storage and the readers share.
@NullMarked
package dev.millrace.streams;

import org.jspecify.annotations.NullMarked;
