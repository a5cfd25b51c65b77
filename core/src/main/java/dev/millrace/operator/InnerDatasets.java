package dev.millrace.operator;

import dev.millrace.engine.Ahead;
import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Failures;
import dev.millrace.engine.Fault;
import dev.millrace.engine.Input;
import dev.millrace.engine.Job;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Producer;
import dev.millrace.engine.Width;
import dev.millrace.engine.Workers;
import dev.millrace.error.DataException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Opens the inner datasets of an interleave, in order, and in parallel form ahead of their turn.
final class InnerDatasets<A, B> implements AutoCloseable {
  /// The dataset of outer element `number`, which came at the position `outer`.
  record Inner<B>(long number, Position outer, Input<B> input) {}

  private static final int MOST_CHUNKS_AHEAD = 2;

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
    this.permits = plan.concurrency().permits();
    this.read = firstNumber;
    if (plan.concurrency().parallel()) {

      int lanes = (int) Math.min(plan.cycle(), count < 0 ? Long.MAX_VALUE : count);
      context.declareLanes(lanes);
      context
          .stage()
          .ranAtOnce(permits == null ? lanes : Math.min(lanes, plan.concurrency().calls()));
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
    if (upcoming.isEmpty()) {
      if (!outer.advance()) {
        return null;
      }
      upcoming.add(start(Position.START));
    }
    Inner<B> next = upcoming.removeFirst();
    int ahead =
        plan.concurrency().parallel()
            ? Math.max(plan.cycle(), context.settings().pool().threads())
            : 0;
    while (upcoming.size() < ahead && isElementAtHand()) {
      upcoming.add(start(Position.START));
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
    Context inside = context.inside(element);
    var input = new Input<B>(() -> inside.open(1, planOf(element), from), from);
    if (plan.concurrency().parallel()) {
      Ahead.Feed<B> feed =
          limited(Ahead.feed(input, source -> Job.ready(source.take(Integer.MAX_VALUE), 1)));
      Width width = context.stage().width(() -> Width.tuned(1, MOST_CHUNKS_AHEAD));
      Runnable onReady = plan.concurrency().ordered() ? () -> {} : progress::release;
      input = new Input<>(() -> Ahead.start(context, feed, width, Workers.NONE, onReady), from);
    }
    open.add(input);
    input.open();
    return new Inner<>(read++, at, input);
  }

  /// Returns the element's dataset. If it has none, the result holds the fault or throws the
  /// failure when it is read, which is in its place.
  private Plan<B> planOf(Chunk<A> element) {
    if (element.raw(0) instanceof Fault fault) {
      return new FailedPlan<>(fault.failure());
    }
    try {
      Supplier<Plan<B>> call = () -> plan.function().apply(element.get(0));
      return plan.concurrency().parallel() ? call.get() : context.stage().alone(call);
    } catch (Throwable e) {
      return new FailedPlan<>(Failures.locate(e, element.origin(0), plan.describe()));
    }
  }

  private Ahead.Feed<B> limited(Ahead.Feed<B> feed) {
    Semaphore limit = permits;
    return limit == null
        ? feed
        : new Ahead.Feed<>() {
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
      open.forEach(input -> ((Ahead<B>) input.open()).stop());
    }
    open.forEach(Input::close);
    outer.close();
  }

  /// The dataset of an element for which the user's function failed.
  private record FailedPlan<B>(DataException failure) implements Plan<B> {
    @Override
    public String describe() {
      return "failure";
    }

    @Override
    public Cursor<B> open(Context context, Position from) {
      return new Producer<>(context, from) {
        @Override
        protected boolean fill(Chunk<B> out) {
          context.addMade(out, context.fault(failure), 0);
          return false;
        }
      };
    }
  }
}
