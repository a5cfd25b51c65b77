package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Failures;
import dev.millrace.engine.Input;
import dev.millrace.engine.Pace;
import dev.millrace.engine.Position;
import dev.millrace.engine.Producer;
import dev.millrace.engine.UnaryPlan;

/// A cursor that hands its input to a user's function one element at a time, in order.
///
/// It passes faults on, and gives whatever the function throws its element's origin.
abstract class ElementCursor<A, B> extends Producer<B> {
  protected final Input<A> in;
  private final String stage;
  private boolean stopped;

  ElementCursor(Context context, UnaryPlan<A, B> plan, Position from) {
    super(context, from);
    this.in = input(plan.input(), from.input(0));
    this.stage = plan.describe();
  }

  /// Adds to `out` whatever element `index` of `chunk` gives.
  abstract void accept(Chunk<A> chunk, int index, Chunk<B> out);

  /// Adds what is left when the input has ended.
  void finish(Chunk<B> out) {}

  /// Is told of each chunk's worth of elements, outside the reach of error skipping.
  void afterChunk() {}

  /// Ends the output without reading further.
  final void stop() {
    stopped = true;
  }

  @Override
  protected final boolean fill(Chunk<B> out) {
    if (!in.advance()) {
      finish(out);
      return false;
    }
    boolean more = context.stage().alone(() -> acceptSome(out));
    afterChunk();
    return more;
  }

  private boolean acceptSome(Chunk<B> out) {
    Pace pace = context.stage().pace();
    long began = System.nanoTime();
    Chunk<A> chunk = in.chunk();
    int count = Math.min(pace.size(), in.available());
    out.reserve(count);
    for (int i = 0; i < count && !stopped; i++) {
      context.run().checkOpen();
      int index = in.consume(1);
      try {
        if (chunk.isFault(index)) {
          out.addFor(chunk.raw(index), chunk, index);
        } else {
          accept(chunk, index, out);
        }
      } catch (Throwable e) {
        out.addFor(context.fault(Failures.locate(e, chunk.origin(index), stage)), chunk, index);
      }
    }
    pace.record(count, System.nanoTime() - began, out.bytes());
    return !stopped;
  }
}
