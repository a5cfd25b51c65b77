package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Failures;
import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.engine.chunk.SizeEstimator;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.tuning.ChunkSizer;
import dev.millrace.error.DataException;
import java.util.Arrays;
import java.util.List;

/// The functions of neighbouring maps, applied to one element after another.
final class FunctionChain {
  /// An element to which the first `functions` functions of the chain have been applied already.
  record Partial(Object value, int functions) implements SizeEstimator.Weighed {
    @Override
    public long bytes() {
      return SizeEstimator.bytes(value);
    }
  }

  /// How many elements are pulled into the cache at a time: few enough to stay there.
  static final int TOUCHED = 128;

  private static final long MOST_BYTES = 2 * ChunkSizer.CHUNK_BYTES;

  private final MapFunction[] functions;
  private final Context context;
  private final long seed;

  FunctionChain(List<MapFunction> functions, Context context) {
    this.functions = functions.toArray(MapFunction[]::new);
    this.context = context;
    this.seed = context.drawSeed();
  }

  int length() {
    return functions.length;
  }

  boolean mayBlock() {
    return Arrays.stream(functions).anyMatch(MapFunction::mayBlock);
  }

  long lastKey(Chunk<?> in, int index) {
    return functions[functions.length - 1].key(seed, in.key(index));
  }

  /// Applies the first `count` functions to one element.
  ///
  /// @throws DataException that names the element and the function
  Object apply(Chunk<?> in, int index, int count) {
    Object value = in.raw(index);
    int next = 0;
    if (value instanceof Partial partial) {
      value = partial.value;
      next = partial.functions;
    } else if (value instanceof SharedRows rows) {
      value = rows.element(in.record(index));
    }
    for (; next < count; next++) {
      MapFunction function = functions[next];
      try {
        value = Failures.nonNull(function.call().apply(value, function.key(seed, in.key(index))));
      } catch (Throwable e) {
        throw Failures.locate(e, in.origin(index), function.name().label());
      }
    }
    return value;
  }

  /// Maps a whole chunk, as far as its first failure.
  <B> Chunk<B> apply(Chunk<?> in) {
    return applyWhileSmall(in, Integer.MAX_VALUE);
  }

  /// Maps a chunk as far as its first failure, and tells the stage's chunk sizer what that cost.
  ///
  /// The chunk's length was chosen from the size of earlier results. If these results turn out much
  /// larger, it stops early, after a multiple of `unit` elements. The caller maps the rest.
  <B> Chunk<B> applyWhileSmall(Chunk<?> in, int unit) {
    long bytes = 0;
    long began = context.settings().clock().nanoTime();
    var values = new Object[in.size()];
    Chunk<B> out = in.withValues(values);
    int i = 0;

    try {
      for (; i < values.length && (bytes <= MOST_BYTES || i % unit != 0); i++) {
        context.run().checkOpen();
        if (i % TOUCHED == 0) {
          in.touch(i, Math.min(TOUCHED, values.length - i));
        }
        try {
          values[i] = in.isFault(i) ? in.raw(i) : apply(in, i, functions.length);
        } catch (DataException e) {
          values[i] = context.fault(e);
        }
        bytes += SizeEstimator.bytes(values[i]);
      }
    } catch (Throwable e) {
      return out.failAt(i, e);
    }
    out.endAt(i, bytes);
    context
        .stage()
        .chunkSizer()
        .record(i, context.settings().clock().nanoTime() - began, out.bytes());
    return out;
  }
}
