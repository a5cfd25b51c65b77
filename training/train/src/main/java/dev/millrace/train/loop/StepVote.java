package dev.millrace.train.loop;

import dev.millrace.train.cluster.Peers;
import java.nio.DoubleBuffer;
import java.util.List;

/// What one worker tells the others before a step.
///
/// @param hasShare whether its pass has not ended yet
/// @param rows the rows in its share, which may be none
record StepVote(boolean hasShare, long rows, boolean wantsCheckpoint, boolean wantsToStop) {
  /// Sends this vote, and returns every worker's, in the order of the workers.
  List<StepVote> exchange(Peers peers) {
    return peers
        .allGather(hasShare ? 1 : 0, (double) rows, wantsCheckpoint ? 1 : 0, wantsToStop ? 1 : 0)
        .stream()
        .map(DoubleBuffer::wrap)
        .map(
            sent -> new StepVote(sent.get() > 0, (long) sent.get(), sent.get() > 0, sent.get() > 0))
        .toList();
  }

  /// Returns the sum of the rows, and each flag that any worker has set.
  static StepVote total(List<StepVote> votes) {
    return votes.stream()
        .reduce(
            new StepVote(false, 0, false, false),
            (a, b) ->
                new StepVote(
                    a.hasShare || b.hasShare,
                    a.rows + b.rows,
                    a.wantsCheckpoint || b.wantsCheckpoint,
                    a.wantsToStop || b.wantsToStop));
  }
}
