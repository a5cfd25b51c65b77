/// TFRecord files, and the `Example` and `SequenceExample` messages in them.
@NullMarked
package dev.millrace.tfrecord;

import org.jspecify.annotations.NullMarked;
