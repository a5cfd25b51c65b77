package dev.millrace.operator;

import static java.util.stream.Collectors.joining;

import dev.millrace.engine.Ahead;
import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Input;
import dev.millrace.engine.Job;
import dev.millrace.engine.Pace;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Stage;
import dev.millrace.engine.UnaryPlan;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// `map`, or several fused. Exact, since its positions are its input's; refused when unordered.
public record MapPlan<A, B>(Plan<A> input, List<Link> links, Concurrency concurrency)
    implements UnaryPlan<A, B> {
  public static <A, B> MapPlan<A, B> of(Plan<A> input, Step<? super A, ? extends B> step) {
    return new MapPlan<>(input, List.of(Link.of(step, input)), Concurrency.TUNED);
  }

  @Override
  public Plan<B> withInput(Plan<A> other) {
    return new MapPlan<>(other, links, concurrency);
  }

  @Override
  public String describe() {
    return links.stream().map(Link::name).collect(joining(" + ")) + concurrency.suffix();
  }

  @Override
  public Optional<String> identity() {
    List<Step<?, ?>> steps =
        links.stream().<Step<?, ?>>flatMap(link -> Stream.ofNullable(link.library())).toList();
    return steps.size() < links.size()
        ? Optional.empty()
        : Optional.of(steps.stream().map(Step::identity).collect(joining("\n")));
  }

  @Override
  public Plan<B> asFirstRelease() {
    List<Link> old = links.stream().map(link -> link.asFirstRelease(input)).toList();
    return old.equals(links)
        ? UnaryPlan.super.asFirstRelease()
        : new MapPlan<>(input.asFirstRelease(), old, concurrency);
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public boolean isRandom() {
    return links.stream().anyMatch(link -> link.seed() != null);
  }

  @Override
  public boolean isParallel() {
    return concurrency.parallel();
  }

  public boolean isPure() {
    return links.stream().allMatch(Link::pure);
  }

  /// Fuses with the map before this one, if both run alike.
  @Override
  public Plan<B> rewritten() {
    if (input.rewritten() instanceof MapPlan<?, ?> before
        && before.concurrency.equals(concurrency)) {
      return before.then(links);
    }
    return this;
  }

  <C> MapPlan<A, C> then(List<Link> more) {
    return new MapPlan<>(input, Stream.concat(links.stream(), more.stream()).toList(), concurrency);
  }

  @Override
  public Cursor<B> open(Context context, Position from) {
    var chain = new Chain(links, context);
    var in = new Input<>(context, 0, input, from);
    if (concurrency.parallel()) {
      return parallel(context, in, chain, chain::apply);
    }
    return new Cursor<>(context) {
      private final Input<A> source = own(in);

      @Override
      protected @Nullable Chunk<B> pull() {
        Stage stage = context.stage();
        return source.advance()
            ? stage.alone(() -> chain.<B>apply(source.take(stage.pace().size())))
            : null;
      }
    };
  }

  <R> Cursor<R> parallel(
      Context context, Input<A> in, Chain chain, Function<Chunk<A>, Chunk<R>> work) {
    Pace pace = context.stage().pace();
    if (!concurrency.ordered()) {
      context.run().refuseResume(describe());
    }
    Ahead.Feed<R> feed =
        Ahead.feed(
            in,
            source -> {
              Chunk<A> slice = source.take(pace.size());
              return Job.of(() -> work.apply(slice), slice.size() * pace.bytesEach());
            });
    return Ahead.start(
        context,
        feed,
        concurrency.width(context, chain.mayBlock()),
        concurrency.workers(context, chain.mayBlock()));
  }
}
