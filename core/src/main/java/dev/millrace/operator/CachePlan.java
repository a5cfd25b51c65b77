package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.memory.Budget;
import dev.millrace.engine.memory.KeptCaches;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.InnerRandomness;
import dev.millrace.engine.plan.Input;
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
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// `cache` in memory. Resuming replays it from its start, which is cheap once it is full.
///
/// The input always runs as epoch 0, so the cache holds the same elements whichever pass fills it.
/// A pass that stops early keeps nothing. Elements get new random keys in each epoch.
public record CachePlan<T>(Plan<T> input, AtomicReference<@Nullable Content<T>> store)
    implements UnaryPlan<T, T> {
  private static final String FIX =
      "Cache to a file, cache before the steps that make elements large";

  /// What a whole pass gave, under the settings that decide it.
  public record Content<T>(List<Chunk<T>> chunks, long seed, boolean hasFaults) {}

  public CachePlan(Plan<T> input) {
    this(input, new AtomicReference<>());
  }

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new CachePlan<>(other);
  }

  @Override
  public String id() {
    return "cache";
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public List<String> pitfalls(ToLongFunction<Plan<?>> estimatedCount) {
    return frozenStages(input);
  }

  /// Warns of each random stage in `cached`, since a cache stops it from changing between epochs.
  public static List<String> frozenStages(Plan<?> cached) {
    return cached
        .stages()
        .filter(stage ->
            (stage.isRandom() && stage.traits().randomness() != Randomness.FIXED_ORDER)
                || stage.innerRandomness().filter(InnerRandomness::reshuffles).isPresent())
        .map(stage ->
            stage.describe()
                + " comes before the cache, which repeats its first epoch for ever. Move it after the cache.")
        .toList();
  }

  /// Adds `chunk` to `out` with the keys of this epoch, as elements `first` and on.
  public static <T> void rekey(Context context, Chunk<T> chunk, long first, Chunk<T> out) {
    out.reserve(chunk.size());
    for (int i = 0; i < chunk.size(); i++) {
      // Whoever receives a payload may keep it and change it.
      Object value = chunk.raw(i) instanceof byte[] payload ? payload.clone() : chunk.raw(i);
      out.add(
          value,
          chunk.source(i),
          chunk.record(i),
          chunk.offset(i),
          Keys.mix(context.key(), first + i));
    }
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.UNTRACKED, Effects.NONE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    Content<T> content = store.get();
    boolean usable =
        content != null
            && content.seed == context.seed()
            && (context.skipsErrors() || !content.hasFaults);
    return content != null && usable ? replay(context, from, content) : record(context, from);
  }

  private Cursor<T> replay(Context context, Position from, Content<T> content) {
    return new Producer<>(context, from) {
      private final Iterator<Chunk<T>> chunks = content.chunks.iterator();
      private long count;

      @Override
      public boolean isReady() {
        return true;
      }

      @Override
      protected boolean fill(Chunk<T> out) {
        while (chunks.hasNext() && out.size() == 0) {
          rekey(context, chunks.next(), count, out);
        }
        count += out.size();
        return chunks.hasNext();
      }
    };
  }

  private Cursor<T> record(Context context, Position from) {
    return new Producer<>(context, from) {
      private final Input<T> in = own(new Input<>(context.firstEpoch(), 0, input, Position.START));
      private final Budget.Holding holding = own(context.holding("cache", FIX));
      private final KeptCaches others = new KeptCaches();
      private final List<Chunk<T>> chunks = new ArrayList<>();
      private long count;
      private long bytes;
      private boolean hasFaults;

      @Override
      protected boolean fill(Chunk<T> out) {
        if (!in.advance()) {
          var content = new Content<>(chunks, context.seed(), hasFaults);
          store.set(content);
          KeptCaches.keep(content, bytes);
          return false;
        }
        Chunk<T> chunk = in.take(Integer.MAX_VALUE);
        bytes += chunk.bytes();
        holding.set(bytes, count + chunk.size());
        others.requireRoom(bytes, FIX);
        hasFaults |=
            context.skipsErrors() && IntStream.range(0, chunk.size()).anyMatch(chunk::isFault);
        chunks.add(chunk);
        rekey(context, chunk, count, out);
        count += chunk.size();
        return true;
      }
    };
  }
}
