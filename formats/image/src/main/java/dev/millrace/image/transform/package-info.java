/// Resizing, cropping and colour changes. Internal.
@NullMarked
package dev.millrace.image.transform;

import org.jspecify.annotations.NullMarked;
