/// The random numbers behind every shuffle and augmentation. They are part of the stored format.
@NullMarked
package dev.millrace.engine.random;

import org.jspecify.annotations.NullMarked;
