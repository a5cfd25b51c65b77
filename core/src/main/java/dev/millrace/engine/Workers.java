package dev.millrace.engine;

import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/// Where the tasks of a stage run.
///
/// @param mayBlock whether tasks may wait, so that each needs a virtual thread and not the CPU pool
/// @param permits limits how many run at once, if the user gave a number
/// @param ordered whether results are delivered in the order of their inputs
public record Workers(boolean mayBlock, @Nullable Semaphore permits, boolean ordered) {
  /// For a stage whose jobs have no tasks.
  public static final Workers NONE = new Workers(false, null, true);
}
