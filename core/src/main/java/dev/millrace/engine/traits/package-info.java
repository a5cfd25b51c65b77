/// What a stage declares about itself, so that no other code needs to know its class.
@NullMarked
package dev.millrace.engine.traits;

import org.jspecify.annotations.NullMarked;
