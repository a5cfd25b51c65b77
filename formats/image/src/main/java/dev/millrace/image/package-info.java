/// Images: start at [dev.millrace.image.Images] and [dev.millrace.image.ImageFolder].
@NullMarked
package dev.millrace.image;

import org.jspecify.annotations.NullMarked;
