package dev.millrace.loader.tokens;

import dev.millrace.engine.async.AsyncCursor;
import dev.millrace.engine.async.Job;
import dev.millrace.engine.async.TaskPolicy;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.FileVersions;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Portioned;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.stage.StageState;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.engine.tuning.InFlightLimit;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Provenance;
import dev.millrace.tensor.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// One worker's shares of the batches of [TokenEpochs]. Its position is the number of steps before.
/// It resumes exactly, and with the lengths kept, it tokenises only the present windows for that.
record TokenPlan<S>(TokenEpochs epochs, int worker, int workers, Portioned.Maker<Row, S> maker)
    implements Plan<S>, Portioned<Row> {
  /// Small batches are made several at a time.
  private static final long TOKENS_IN_A_JOB = 1 << 15;

  private static final int MOST_IN_A_JOB = 64;

  /// What a token takes in all the columns of a batch.
  private static final int TOKEN_BYTES = 16;

  @Override
  public String id() {
    return epochs.id();
  }

  @Override
  public String describe() {
    return (epochs.options.tokenizer != null ? "tokenize and " : "")
        + (epochs.form.isPacked() ? "pack" : "batch by tokens");
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.OTHER,
        epochs.options.shuffles ? Randomness.NEW_ORDER : Randomness.NONE,
        Sharding.NONE,
        Origins.UNTRACKED,
        Effects.NONE);
  }

  @Override
  public List<DataFile> files() {
    return epochs.files();
  }

  @Override
  public Optional<String> fingerprint() {
    return FileVersions.of(files());
  }

  @Override
  public Optional<Plan<?>> superseded() {
    return epochs.earlierPacking();
  }

  @Override
  public Optional<String> speedAdvice(StageState measured) {
    return Optional.of(
        epochs.options.tokenizer != null
            ? "Tokenise the text once, ahead of time, or add cores."
            : "Read only the columns that you need.");
  }

  @Override
  public Optional<Portioned<?>> portioned() {
    return Optional.of(this);
  }

  @Override
  public <O> Plan<O> sharesOf(int other, int all, Maker<Row, O> make) {
    return new TokenPlan<>(epochs, other, all, make);
  }

  @Override
  public Cursor<S> open(Context context, Position from) {
    int cores = context.settings().pool().threads();
    return AsyncCursor.start(
        context,
        new Planning(context, from.skip()),
        new TaskPolicy(true, null, true, InFlightLimit.fixed(cores + 2)));
  }

  private final class Planning implements AsyncCursor.Feed<S> {
    private final Context context;
    private final Crew crew;
    private @Nullable StepPlanner planner;
    private long step;
    private boolean hasFailed;

    Planning(Context context, long step) {
      this.context = context;
      this.crew = new Crew(context.settings().pool(), context.run()::checkOpen);
      this.step = step;
    }

    @Override
    public @Nullable Job<S> next() {
      planner =
          planner != null ? planner : new StepPlanner(epochs, context, crew, step, worker, workers);
      if (hasFailed || step >= planner.steps()) {
        return null;
      }
      long first = step;
      var planned = new ArrayList<StepPlanner.Planned>();
      long tokens = 0;
      try {
        for (;
            step < planner.steps()
                && tokens < TOKENS_IN_A_JOB
                && planned.size() < Math.min(MOST_IN_A_JOB, context.settings().maxChunk());
            step++) {
          planned.add(planner.plan(step));
          tokens +=
              planned.getLast().rows().stream().flatMap(List::stream).mapToLong(Slice::size).sum();
        }
      } catch (DataException e) {
        hasFailed = true;
        return Job.of(() -> made(planned, first, e), TOKEN_BYTES * tokens);
      }
      return Job.of(() -> made(planned, first, null), TOKEN_BYTES * tokens);
    }

    @Override
    public void close() {
      crew.close();
    }
  }

  /// Returns the shares of some steps, as far as the first failure.
  private Chunk<S> made(
      List<StepPlanner.Planned> steps, long first, @Nullable DataException later) {
    var out = new Chunk<S>(steps.size()).startAt(Position.START.plus(first));
    try {
      for (StepPlanner.Planned step : steps) {
        Batch<Row> rows =
            Batch.viewOf(epochs.assemble(step.rows()))
                .withOrigins(provenanceOf(step))
                .withGlobalTokens(step.globalTokens());
        out.add(
            maker.apply(rows, step.first(), step.globalSize()), Source.MEMORY, 0, 0, step.key());
      }
    } catch (DataException e) {
      return out.failAt(out.size(), e);
    }
    return later == null ? out : out.failAt(out.size(), later);
  }

  /// A row has the origin of its first document. A batch that is kept holds no slab.
  private static Provenance provenanceOf(StepPlanner.Planned step) {
    List<Supplier<Origin>> origins =
        step.rows().stream()
            .map(row -> row.getFirst().slab().documents().originOf(row.getFirst().document()))
            .toList();
    long key = step.key();
    int first = step.first();
    return new Provenance() {
      @Override
      public Origin apply(int row) {
        return origins.get(row).get();
      }

      @Override
      public long randomKey(int row) {
        return Keys.mix(key, first + row);
      }
    };
  }
}
