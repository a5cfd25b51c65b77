package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.memory.Budget;
import dev.millrace.engine.memory.RecordStore;
import dev.millrace.engine.plan.Concurrency;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Part;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.engine.tuning.ChunkSizer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/// `shuffle` through a buffer. Resuming replays part of its input.
///
/// For output number `t`, a slot of the buffer is drawn. Its element goes out, and the next input
/// takes its place. Once the input has ended, the buffer's last element takes it.
///
/// The draws depend on `t` alone. So a position only needs to name the oldest input that is still
/// in the buffer: reading again from there refills every slot with what it held. For a buffer of N,
/// that is about N·ln N elements.
///
/// @param stage the number of random stages before this one
public record ShufflePlan<T>(Plan<T> input, int size, long seed, boolean reshuffle, int stage)
    implements UnaryPlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new ShufflePlan<>(other, size, seed, reshuffle, stage);
  }

  @Override
  public String id() {
    return "shuffle("
        + (size == Integer.MAX_VALUE ? "all" : size)
        + ", seed "
        + seed
        + (reshuffle ? ")" : ", once)");
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public Plan<T> part(Part part) {
    return new ShufflePlan<>(
        input.part(part), Math.ceilDiv(size, part.bufferDivisor()), seed, reshuffle, stage);
  }

  /// A buffer that holds under a hundredth of the data mixes sorted data poorly.
  @Override
  public List<String> pitfalls(ToLongFunction<Plan<?>> estimatedCount) {
    long count = estimatedCount.applyAsLong(input);
    return 100L * size >= count
        ? List.of()
        : List.of(
            String.format(
                Locale.ROOT,
                "%s holds under 1%% of about %,d elements, so data that is sorted stays nearly sorted. Use globalShuffle, enlarge it, or store the data shuffled (millrace convert --shuffle).",
                describe(),
                count));
  }

  /// Moves the pure maps that are just before the shuffle behind it.
  @Override
  public Plan<T> rewritten() {
    MapPlan<?, ?> maps = pureMaps(input);
    return maps == null ? this : behind(maps);
  }

  private static @Nullable MapPlan<?, ?> pureMaps(Plan<?> plan) {
    if (!(plan instanceof MapPlan<?, ?> map
        && map.isPure()
        && map.concurrency().equals(Concurrency.TUNED))) {
      return null;
    }
    MapPlan<?, ?> before = pureMaps(map.input());
    return before == null ? map : before.then(map.functions());
  }

  private <A> Plan<T> behind(MapPlan<A, ?> maps) {
    return new MapPlan<>(
        new ShufflePlan<>(new ShuffleInputPlan<>(maps), size, seed, reshuffle, stage),
        maps.functions(),
        maps.concurrency());
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.CHOSEN_BY_POSITION,
        reshuffle ? Randomness.NEW_ORDER : Randomness.FIXED_ORDER,
        Sharding.PARTS_OF_INPUT,
        Origins.TRACKED,
        Effects.NONE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {

    return new Shuffler<>(context, this, from);
  }

  private static final class Shuffler<T> extends Producer<T> {
    /// The garbage collector may put larger arrays straight into its old generation, so copying
    /// them gains nothing.
    private static final int LARGEST_YOUNG = 100_000;

    private record Mark(long index, Position position) {}

    private final int size;
    private final long key;
    private final Input<T> in;
    private final Budget.Holding holding;
    private final Chunk<T> buffer = new Chunk<>(0);
    private final RecordStore store = own(new RecordStore());

    /// The start of each input chunk that may still have an element in the buffer.
    private final Deque<Mark> marks = new ArrayDeque<>();

    private long[] inputIndexOfSlot = new long[0];
    private long read;
    private long emitted;
    private long nextPruning;
    private double bytesEach;
    private boolean draining;

    Shuffler(Context context, ShufflePlan<T> plan, Position from) {
      super(context, from);
      size = plan.size;
      key = (plan.reshuffle ? context : context.withKey(0)).randomKey(plan.seed, plan.stage);
      in = input(plan.input, from.input(0));
      holding =
          own(
              context.holding(
                  plan.describe(),
                  "Use a smaller buffer, shuffle before the steps that make elements large"));
      read = from.number(0);
      emitted = firstOutput(read);
      marks.add(new Mark(read, from.input(0)));
      // Stand-ins for the inputs before the snapshot. The replay drops them all.
      for (long slot = 0; slot < Math.min(read, size); slot++) {
        buffer.add(this, Source.MEMORY, 0, 0, 0);
      }
      inputIndexOfSlot = new long[buffer.size()];
    }

    /// Returns the output at which a replay from this input starts.
    private long firstOutput(long inputIndex) {
      return Math.max(0, inputIndex - size);
    }

    @Override
    protected Position position() {
      Mark oldest = marks.getFirst();
      return Position.of(oldest.position, oldest.index).plus(emitted - firstOutput(oldest.index));
    }

    @Override
    protected boolean fill(Chunk<T> out) {
      boolean stores = !draining && in.advance() && RecordStore.suits(in.chunk().raw(0), size);
      if (!stores && !store.isInUse()) {
        return fill(out, false);
      }
      var drawn = new Chunk<T>(0);
      boolean more = fill(drawn, stores);
      out.addAll(store.take(drawn), 0, drawn.size());
      return more;
    }

    private boolean fill(Chunk<T> out, boolean stores) {
      if (draining || !in.advance()) {
        draining = true;
        return drain(out);
      }
      mark();
      int count = in.available();
      Chunk<T> chunk = stores ? store.put(in.chunk(), in.chunk().size() - count) : in.chunk();
      // A moving average over about one buffer's worth of elements.
      bytesEach +=
          ((double) chunk.bytes() / chunk.size() - bytesEach)
              * Math.min(1, (double) count / Math.min(size, buffer.size() + (long) count));
      int filling = Math.min(count, size - buffer.size());
      if (filling > 0) {
        int first = buffer.size();
        if (inputIndexOfSlot.length < first + filling) {
          inputIndexOfSlot =
              Arrays.copyOf(inputIndexOfSlot, Math.clamp(2L * first, first + filling, size));
        }
        for (int i = 0; i < filling; i++) {
          inputIndexOfSlot[first + i] = read++;
        }
        buffer.addAll(chunk, in.consume(filling), filling);
      }
      double pinned = Math.min(SharedRows.pinning(chunk.raw(0)), (double) read / buffer.size());
      holding.set((long) (bytesEach * buffer.size() * Math.max(1, pinned)), buffer.size());
      swap(chunk, in.consume(count - filling), count - filling, out);
      return true;
    }

    private void swap(Chunk<T> chunk, int from, int count, Chunk<T> out) {
      if (size <= LARGEST_YOUNG && emitted / (4L * size) != (emitted + count) / (4L * size)) {
        buffer.rejuvenate();
      }
      var slots = new int[count];
      for (int i = 0; i < count; i++) {
        slots[i] = Keys.below(key, emitted + i, size);
        inputIndexOfSlot[slots[i]] = read + i;
      }
      buffer.exchange(slots, chunk, from, out);
      emitted += count;
      read += count;
    }

    private boolean drain(Chunk<T> out) {
      int most =
          Math.clamp(
              (long) (ChunkSizer.CHUNK_BYTES / Math.max(1, bytesEach)),
              1,
              context.settings().maxChunk());
      int count = Math.min(most, buffer.size());
      out.reserve(count);
      for (int i = 0; i < count; i++) {
        int slot = Keys.below(key, emitted++, buffer.size());
        out.addAll(buffer, slot, 1);
        buffer.replace(slot, buffer, buffer.size() - 1);
        buffer.removeLast();
      }
      holding.set((long) (bytesEach * buffer.size()), buffer.size());
      return buffer.size() > 0;
    }

    /// Notes where the input stands, and forgets the marks that no slot needs any more. The scan of
    /// the slots is made once in `size` elements.
    private void mark() {
      if (read >= size && read - marks.getLast().index > size / 8) {
        marks.addLast(new Mark(read, in.position()));
      }
      if (read >= nextPruning && buffer.size() == size) {
        nextPruning = read + size;
        long oldest = Long.MAX_VALUE;
        for (long index : inputIndexOfSlot) {
          oldest = Math.min(oldest, index);
        }
        Mark kept = marks.removeFirst();
        while (!marks.isEmpty() && marks.getFirst().index <= oldest) {
          kept = marks.removeFirst();
        }
        marks.addFirst(kept);
      }
    }

    @Override
    public boolean isReady() {
      return draining;
    }
  }
}
