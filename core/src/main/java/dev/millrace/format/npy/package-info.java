/// NumPy's `.npy` files.
@NullMarked
package dev.millrace.format.npy;

import org.jspecify.annotations.NullMarked;
