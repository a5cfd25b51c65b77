/// Turns text into token ids.
@NullMarked
package dev.millrace.tokenizer;

import org.jspecify.annotations.NullMarked;
