/// Data sets on the Hugging Face Hub.
@NullMarked
package dev.millrace.huggingface;

import org.jspecify.annotations.NullMarked;
