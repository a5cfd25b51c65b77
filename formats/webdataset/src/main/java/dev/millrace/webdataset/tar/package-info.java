/// Cuts tar files into samples.
@NullMarked
package dev.millrace.webdataset.tar;

import org.jspecify.annotations.NullMarked;
