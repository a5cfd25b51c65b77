/// The plug-in for TFRecord files.
@NullMarked
package dev.millrace.format.tfrecord;

import org.jspecify.annotations.NullMarked;
