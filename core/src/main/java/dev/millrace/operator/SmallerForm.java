package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Input;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;
import dev.millrace.engine.Weigher;
import org.jspecify.annotations.Nullable;

/// The input of a shuffle behind which pure maps were moved.
///
/// Whether that makes the buffer smaller depends on the data: decoding makes a JPEG larger, and
/// resizing makes a large photograph smaller. So the first element is mapped as a trial. If it
/// shrinks, the maps run here after all, and mark their results for the moved maps to pass on. Both
/// ways give the same output and the same positions.
record SmallerForm<A>(MapPlan<A, ?> maps) implements UnaryPlan<A, A> {
  /// A buffer of elements this small is not worth a trial.
  private static final long SMALL_BYTES = 1024;

  @Override
  public Plan<A> input() {
    return maps.input();
  }

  @Override
  public Plan<A> withInput(Plan<A> other) {
    return new SmallerForm<>(new MapPlan<>(other, maps.links(), maps.concurrency()));
  }

  @Override
  public String describe() {
    return "trial of the maps below";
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
          var chain = new Chain(maps.links(), context);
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

  private static boolean shrinks(Chain chain, Chunk<?> chunk) {
    long before = Weigher.bytes(chunk.raw(0));
    try {
      return before > SMALL_BYTES
          && 2 * Weigher.bytes(chain.apply(chunk, 0, chain.length())) < before;
    } catch (Throwable _) {
      return false; // The moved maps meet it again, and report it in its place.
    }
  }

  private static <A> Chunk<A> marked(Chain chain, Chunk<A> slice) {
    Chunk<A> mapped = chain.apply(slice);
    var values = new Object[slice.size()];
    for (int i = 0; i < mapped.size(); i++) {
      values[i] =
          mapped.isFault(i) ? mapped.raw(i) : new Chain.Partial(mapped.raw(i), chain.length());
    }
    Throwable failure = mapped.failure();
    Chunk<A> out = slice.withValues(values);
    return failure == null ? out : out.failAt(mapped.size(), failure);
  }
}
