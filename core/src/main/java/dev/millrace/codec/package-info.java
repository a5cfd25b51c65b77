/// The interface of a compression plug-in.
@NullMarked
package dev.millrace.codec;

import org.jspecify.annotations.NullMarked;
