package dev.millrace.python;

import dev.millrace.Share;
import dev.millrace.engine.async.AsyncCursor;
import dev.millrace.engine.async.Job;
import dev.millrace.engine.async.TaskPolicy;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.SizeEstimator;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.stage.StageState;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.engine.tuning.InFlightLimit;
import dev.millrace.operator.PlacedColumn;
import dev.millrace.tensor.Row;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The last stage of every pass that Python is given. Its tasks write a rank's shares into shared
/// memory, on all cores. Each element is the [Group] that one share is in.
///
/// @param input the shares that a checkpoint describes
/// @param actual the plan that runs, which has the same positions. It may leave the last steps of
///   an image to a device.
/// @param lendsMemory whether the plan ends in its batch stage, which may then use the shared
///   memory
/// @param behind how many shares to pass over

record HandOverPlan(
    Plan<Share<Row>> input,
    Plan<Share<Row>> actual,
    GroupWriter writer,
    boolean lendsMemory,
    long behind)
    implements UnaryPlan<Share<Row>, Group> {
  // Small batches travel in groups, since a message costs more than they do.
  private static final long GROUP_BYTES = 3 << 20;
  private static final int MOST_IN_A_GROUP = 64;

  /// A group counts as one task for each so many bytes, so that few large ones are in flight.
  private static final long TASK_BYTES = 16 << 20;

  @Override
  public Plan<Group> withInput(Plan<Share<Row>> other) {
    return new HandOverPlan(other, other, writer, lendsMemory, behind);
  }

  @Override
  public String id() {
    return "hand over";
  }

  @Override
  public boolean isTransparent() {
    return true;
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.UNTRACKED, Effects.NONE);
  }

  @Override
  public Optional<String> speedAdvice(StageState measured) {
    return Optional.of("Read only the columns that you need, and leave images as uint8.");
  }

  @Override
  public Cursor<Group> open(Context context, Position from) {
    var in =
        new Input<>(lendsMemory ? context.withHandOver(writer.loan()) : context, 0, actual, from);
    int cores = context.settings().pool().threads();
    // The tasks run on virtual threads, as those of the lanes do, so the two share one scheduler.
    return AsyncCursor.start(
        context,
        new Grouping(in, cores),
        new TaskPolicy(true, null, true, InFlightLimit.fixed(cores + 2)));
  }

  private final class Grouping implements AsyncCursor.Feed<Group> {
    private final Input<Share<Row>> in;
    private final int cores;
    private long dropped;

    Grouping(Input<Share<Row>> in, int cores) {
      this.in = in;
      this.cores = cores;
    }

    @Override
    public @Nullable Job<Group> next() {
      for (; dropped < behind && in.advance(); dropped++) {
        writer.drop(in.chunk().get(in.consume(1)));
      }
      if (!in.advance()) {
        writer.loan().nearsEnd();
        return null;
      }
      int first = in.chunk().size() - in.available();
      writer.settle(in.chunk().get(first));
      int count = 0;
      long bytes = 0;
      while (bytes < GROUP_BYTES && count < Math.min(MOST_IN_A_GROUP, in.available())) {
        bytes += SizeEstimator.bytes(in.chunk().get(first + count++).batch());
      }
      Chunk<Share<Row>> shares = in.take(count);
      int weight =
          isWritten(shares.get(0)) ? cores + 2 : Math.clamp(bytes / TASK_BYTES, 1, cores + 2);
      return new Job<>(List.of(() -> {}), () -> writer.write(shares), weight, bytes, _ -> null);
    }

    /// An earlier stage has written such a share, and more of them in flight would only take
    /// memory.
    private static boolean isWritten(Share<Row> share) {
      return share.batch().columns().stream()
          .anyMatch(columns ->
              IntStream.range(0, columns.schema().fields().size())
                  .anyMatch(c -> columns.view(c) instanceof PlacedColumn));
    }

    @Override
    public void close() {
      in.close();
    }
  }
}
