/// From encoded bytes to 8-bit pixels. Internal.
@NullMarked
package dev.millrace.image.decode;

import org.jspecify.annotations.NullMarked;
