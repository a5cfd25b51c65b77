package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.engine.chunk.SizeEstimator;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import org.jspecify.annotations.Nullable;

/// The input of a shuffle whose pure maps were moved to after it.
///
/// The move saves memory only if the maps make elements larger, as decoding a JPEG does. Resizing a
/// large photograph makes it smaller. So this stage maps the first element as a trial. If the
/// element shrinks, the maps run here after all, and their results are marked so that the moved
/// maps pass them on. The output and the positions are the same either way.
record ShuffleInputPlan<A>(MapPlan<A, ?> maps) implements UnaryPlan<A, A> {
  /// Elements smaller than this take so little memory that no trial is made.
  private static final long SMALL_BYTES = 1024;

  /// Rows larger than this may be copied out of their [SharedRows], so that they do not pin them.
  private static final long LARGE_ROW_BYTES = 2048;

  @Override
  public Plan<A> input() {
    return maps.input();
  }

  @Override
  public Plan<A> withInput(Plan<A> other) {
    return new ShuffleInputPlan<>(new MapPlan<>(other, maps.functions(), maps.concurrency()));
  }

  @Override
  public String id() {
    return "trial of the maps below";
  }

  @Override
  public Traits traits() {
    return new Traits(Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public Cursor<A> open(Context context, Position from) {
    return new Cursor<>(context) {
      private final Input<A> in = input(maps.input(), from);
      private @Nullable Cursor<A> early;
      private boolean decided;

      @Override
      protected @Nullable Chunk<A> pull() {
        if (!decided && in.advance()) {
          decided = true;
          var chain = new FunctionChain(maps.functions(), context);
          if (shrinks(chain, in.chunk())) {
            early = own(maps.parallel(context, in, chain, slice -> marked(chain, slice)));
          }
        }
        if (early != null) {
          return early.next();
        }
        return in.advance() ? in.take(Integer.MAX_VALUE) : null;
      }
    };
  }

  private static boolean shrinks(FunctionChain chain, Chunk<?> chunk) {
    long before = SizeEstimator.bytes(chunk.raw(0));
    if (before > LARGE_ROW_BYTES) {
      before = (long) (before * SharedRows.pinning(chunk.raw(0)));
    }
    try {
      return before > SMALL_BYTES
          && 2 * SizeEstimator.bytes(chain.apply(chunk, 0, chain.length())) < before;
    } catch (Throwable _) {
      return false; // The moved maps meet it again, and report it in its place.
    }
  }

  private static <A> Chunk<A> marked(FunctionChain chain, Chunk<A> slice) {
    Chunk<A> mapped = chain.applyWhileSmall(slice, 1);
    var values = new Object[slice.size()];
    for (int i = 0; i < mapped.size(); i++) {
      values[i] =
          mapped.isFault(i)
              ? mapped.raw(i)
              : new FunctionChain.Partial(mapped.raw(i), chain.length());
    }
    Throwable failure = mapped.failure();
    Chunk<A> out = slice.withValues(values);
    return failure == null
        ? out.endAt(mapped.size(), mapped.bytes())
        : out.failAt(mapped.size(), failure);
  }
}
