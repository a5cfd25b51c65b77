package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Failures;
import dev.millrace.engine.Weigher;
import dev.millrace.error.DataException;
import java.util.Arrays;
import java.util.List;

/// The functions of neighbouring maps, applied to one element after another.
final class Chain {
  /// An element to which the first `links` functions of the chain have been applied already.
  record Partial(Object value, int links) implements Weigher.Weighed {
    @Override
    public long bytes() {
      return Weigher.bytes(value);
    }
  }

  /// How many elements are pulled into the cache at a time: few enough to stay there.
  private static final int TOUCHED = 128;

  private final Link[] links;
  private final Context context;
  private final long seed;

  Chain(List<Link> links, Context context) {
    this.links = links.toArray(Link[]::new);
    this.context = context;
    this.seed = context.drawSeed();
  }

  int length() {
    return links.length;
  }

  boolean mayBlock() {
    return Arrays.stream(links).anyMatch(Link::mayBlock);
  }

  long lastKey(Chunk<?> in, int index) {
    return links[links.length - 1].key(seed, in.key(index));
  }

  /// Applies the first `count` functions to one element.
  ///
  /// @throws DataException that names the element and the function
  Object apply(Chunk<?> in, int index, int count) {
    Object value = in.raw(index);
    int next = 0;
    if (value instanceof Partial partial) {
      value = partial.value;
      next = partial.links;
    }
    for (; next < count; next++) {
      Link link = links[next];
      try {
        value = Failures.nonNull(link.call().apply(value, link.key(seed, in.key(index))));
      } catch (Throwable e) {
        throw Failures.locate(e, in.origin(index), link.name());
      }
    }
    return value;
  }

  /// Maps a chunk, as far as its first failure, and tells the stage's pace what that took.
  <B> Chunk<B> apply(Chunk<?> in) {
    long began = System.nanoTime();
    var values = new Object[in.size()];
    Chunk<B> out = in.withValues(values);
    int i = 0;

    try {
      for (; i < values.length; i++) {
        context.run().checkOpen();
        if (i % TOUCHED == 0) {
          in.touch(i, Math.min(TOUCHED, values.length - i));
        }
        try {
          values[i] = in.isFault(i) ? in.raw(i) : apply(in, i, links.length);
        } catch (DataException e) {
          values[i] = context.fault(e);
        }
      }
    } catch (Throwable e) {
      return out.failAt(i, e);
    }
    context.stage().pace().record(i, System.nanoTime() - began, out.bytes());
    return out;
  }
}
