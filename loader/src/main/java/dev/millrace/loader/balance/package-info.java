/// Draws each value of a column equally often.
@NullMarked
package dev.millrace.loader.balance;

import org.jspecify.annotations.NullMarked;
