/// Plans, and the cursors that run them.
///
/// A [dev.millrace.engine.plan.Plan] is an immutable description of a stage. Opening it gives a
/// [dev.millrace.engine.plan.Cursor], which returns one chunk at a time and reads its own inputs as
/// needed.
@NullMarked
package dev.millrace.engine.plan;

import org.jspecify.annotations.NullMarked;
