/// The interfaces of a format plug-in, and [dev.millrace.format.Formats], which opens any data
/// through them.
@NullMarked
package dev.millrace.format;

import org.jspecify.annotations.NullMarked;
