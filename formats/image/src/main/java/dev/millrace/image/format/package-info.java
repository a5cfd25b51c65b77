/// The plug-in for folders of images.
@NullMarked
package dev.millrace.image.format;

import org.jspecify.annotations.NullMarked;
