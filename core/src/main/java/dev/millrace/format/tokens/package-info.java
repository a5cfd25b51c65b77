/// Text that is already tokenised: Megatron's `.bin` with its `.idx`, and flat files of numbers.
@NullMarked
package dev.millrace.format.tokens;

import org.jspecify.annotations.NullMarked;
