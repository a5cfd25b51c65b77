/// Arrow files and streams, and Hugging Face's `save_to_disk` folders.
@NullMarked
package dev.millrace.arrow;

import org.jspecify.annotations.NullMarked;
