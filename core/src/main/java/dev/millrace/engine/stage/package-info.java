/// What each stage counts during a pass, and the limits that the user set for it.
@NullMarked
package dev.millrace.engine.stage;

import org.jspecify.annotations.NullMarked;
