package dev.millrace.operator;

import dev.millrace.engine.async.AsyncCursor;
import dev.millrace.engine.async.Job;
import dev.millrace.engine.async.TaskPolicy;
import dev.millrace.engine.audit.Audit;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Failures;
import dev.millrace.engine.chunk.Fault;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.tuning.InFlightLimit;
import dev.millrace.error.DataException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Opens the inner datasets of an interleave, in order. A parallel interleave opens and reads them
/// before their turn.
final class InnerDatasets<A, B> implements AutoCloseable {
  /// The dataset of outer element `number`, which came at the position `outer`.
  record Inner<B>(long number, Position outer, Input<B> input) {}

  private static final int MOST_CHUNKS_AHEAD = 2;

  /// What is reserved for a dataset that is opened before its turn: a read buffer and a few chunks.
  private static final long EARLY_BYTES = 1 << 20;

  private final Context context;
  private final InterleavePlan<A, B> plan;
  private final Input<A> outer;
  private final Deque<Inner<B>> upcoming = new ArrayDeque<>();
  private final Set<Input<B>> open = new LinkedHashSet<>();
  private final @Nullable Semaphore permits;
  private final Semaphore progress = new Semaphore(0);
  private long read;

  InnerDatasets(
      Context context, InterleavePlan<A, B> plan, Position from, long firstNumber, long count) {
    this.context = context;
    this.plan = plan;
    this.permits =
        plan.concurrency().parallel() && plan.concurrency().calls() > 0
            ? context.stage().limits().parallelCalls(plan.concurrency().calls())
            : null;
    this.read = firstNumber;
    if (plan.concurrency().parallel()) {

      int atOnce = (int) Math.min(plan.cycle(), count < 0 ? Long.MAX_VALUE : count);
      context.stage().readsInnerDatasets(atOnce);
      context
          .stage()
          .ranAtOnce(permits == null ? atOnce : Math.min(atOnce, plan.concurrency().calls()));
    }
    // Behind a prefetch, the outer dataset can say whether an element is ready to be opened early.
    this.outer =
        new Input<>(
            context,
            0,
            plan.concurrency().parallel() ? new PrefetchPlan<>(plan.input(), 0) : plan.input(),
            from);
  }

  /// Returns how many outer elements have been handed out.
  long count() {
    return read - upcoming.size();
  }

  /// Returns the position of the next outer element to be handed out.
  Position position() {
    return upcoming.isEmpty() ? outer.position() : upcoming.getFirst().outer;
  }

  boolean isReady() {
    return !upcoming.isEmpty() || outer.isReady();
  }

  /// Returns the next dataset, or null if there is none.
  @Nullable Inner<B> next() {
    Inner<B> next = upcoming.pollFirst();
    if (next != null) {
      context.allowance().charge(-EARLY_BYTES);
    } else if (outer.advance()) {
      next = start(Position.START);
    } else {
      return null;
    }
    int ahead =
        plan.concurrency().parallel()
            ? Math.max(plan.cycle(), context.settings().pool().threads())
            : 0;
    // There must be room for the datasets in use, and then as much again for the later stages.
    while (upcoming.size() < ahead
        && context.allowance().hasRoom(2 * EARLY_BYTES * open.size())
        && isElementAtHand()) {
      upcoming.add(start(Position.START));
      context.allowance().charge(EARLY_BYTES);
    }
    return next;
  }

  private boolean isElementAtHand() {
    try {
      return outer.isReady() && outer.advance();
    } catch (Throwable _) {
      return false; // The outer cursor throws it again when its turn has come.
    }
  }

  /// Returns the next dataset, from the middle.
  Inner<B> resume(Position from) {
    requireElement();
    return start(from);
  }

  void passOver() {
    requireElement();
    outer.consume(1);
    read++;
  }

  private void requireElement() {
    if (!outer.advance()) {
      throw new DataException(
          "the input is shorter than when the position was taken", null, plan.describe(), null);
    }
  }

  private Inner<B> start(Position from) {
    Position at = outer.position();
    Chunk<A> element = outer.take(1);
    var input = new Input<B>(() -> openInner(element, from), from);
    if (plan.concurrency().parallel()) {
      AsyncCursor.Feed<B> feed =
          limited(AsyncCursor.feed(input, source -> Job.ready(source.take(Integer.MAX_VALUE), 1)));
      TaskPolicy policy =
          TaskPolicy.queueOnly(
              context.stage().inFlightLimit(() -> InFlightLimit.tuned(1, MOST_CHUNKS_AHEAD)));
      Runnable onReady = plan.concurrency().ordered() ? () -> {} : progress::release;
      input = new Input<>(() -> AsyncCursor.start(context, feed, policy, onReady), from);
    }
    open.add(input);
    input.open();
    return new Inner<>(read++, at, input);
  }

  /// Opens the element's dataset. If the element or the user's function has failed, the cursor
  /// reports that when it is read, so that the failure keeps its place.
  private Cursor<B> openInner(Chunk<A> element, Position from) {
    if (element.raw(0) instanceof Fault fault) {
      return openFailed(element, fault.failure(), from);
    }
    Plan<B> inner;
    try {
      Supplier<Plan<B>> call = () -> plan.function().apply(element.get(0));
      inner = plan.concurrency().parallel() ? call.get() : context.stage().oneAtATime(call);
    } catch (Throwable e) {
      return openFailed(element, Failures.locate(e, element.origin(0), plan.describe()), from);
    }
    Context inside = context.inside(element, inner, plan.seen());
    Audit audit = context.audit();
    return (audit == null ? inside : AuditPlan.expectInner(inner, element, inside, audit))
        .open(1, inner, from);
  }

  private Cursor<B> openFailed(Chunk<A> element, DataException failure, Position from) {
    return new Producer<>(context, from) {
      @Override
      protected boolean fill(Chunk<B> out) {
        out.addFor(context.fault(failure), element, 0);
        return false;
      }
    };
  }

  private AsyncCursor.Feed<B> limited(AsyncCursor.Feed<B> feed) {
    Semaphore limit = permits;
    return limit == null
        ? feed
        : new AsyncCursor.Feed<>() {
          @Override
          public @Nullable Job<B> next() {
            acquire(limit);
            try {
              return feed.next();
            } finally {
              limit.release();
            }
          }

          @Override
          public void close() {
            feed.close();
          }
        };
  }

  /// Waits until some dataset may have become ready.
  void awaitAny() {
    acquire(progress);
    progress.drainPermits();
  }

  private void acquire(Semaphore semaphore) {
    long began = System.nanoTime();
    try {
      semaphore.acquire();
      context.stage().waited(System.nanoTime() - began);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting for input");
    }
  }

  void close(Inner<B> inner) {
    open.remove(inner.input);
    inner.input.close();
  }

  @Override
  public void close() {
    // All are flagged first, or one might wait for a lock that another holds while it blocks.
    if (plan.concurrency().parallel()) {
      open.forEach(input -> ((AsyncCursor<B>) input.open()).stop());
    }
    open.forEach(Input::close);
    outer.close();
    context.allowance().charge(-EARLY_BYTES * upcoming.size());
    upcoming.clear();
  }
}
