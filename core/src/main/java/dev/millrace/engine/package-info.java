/// Runs plans: chunks, cursors, threads, the byte budget and positions. Internal.
///
/// A [dev.millrace.engine.Plan] opens a [dev.millrace.engine.Cursor], which is pulled for one
/// [dev.millrace.engine.Chunk] at a time and pulls its own [dev.millrace.engine.Input]s in turn.
/// Stages run at once through [dev.millrace.engine.Ahead].
@NullMarked
package dev.millrace.engine;

import org.jspecify.annotations.NullMarked;
