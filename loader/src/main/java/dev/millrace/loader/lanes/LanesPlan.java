package dev.millrace.loader.lanes;

import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.RowRun;
import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.engine.plan.BatchPlaces;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Divisible;
import dev.millrace.engine.plan.FileVersions;
import dev.millrace.engine.plan.Part;
import dev.millrace.engine.plan.Places;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.engine.stage.StageState;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.RecordBatch;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/// Shuffles a table in lanes. It resumes exactly, and reads only the present windows for that.
///
/// @param part which of `parts` equal parts of each batch it gives
record LanesPlan(Lanes lanes, int part, int parts)
    implements Plan<SharedRows.Place>, Divisible<SharedRows.Place> {
  @Override
  public String id() {
    return lanes.id();
  }

  @Override
  public String describe() {
    return lanes.describe();
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.FROM_FILES, Randomness.NEW_ORDER, Sharding.OWN_PARTS, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public List<DataFile> files() {
    return lanes.files();
  }

  @Override
  public Optional<String> fingerprint() {
    return FileVersions.of(files());
  }

  /// Earlier releases shuffled such data through buffers.
  @Override
  public boolean isRevised() {
    return true;
  }

  @Override
  public Optional<String> speedAdvice(StageState measured) {
    return Optional.of("Read only the columns that you need.");
  }

  @Override
  public Optional<Divisible<SharedRows.Place>> divisible() {
    return parts == 1 ? Optional.of(this) : Optional.empty();
  }

  @Override
  public LanesPlan part(Part own) {
    return new LanesPlan(lanes, own.index(), own.count());
  }

  /// Gives 0 for parts that would share lanes.
  @Override
  public long sizeOf(Part own) {
    return lanes.batchSize % own.count() == 0
            && lanes.prepare(SplitRule.PATHS_OF_SINGLE_RECORDS, Ranks.ALONE) % own.count() == 0
        ? 1
        : 0;
  }

  private Lanes.Prepared prepared(Context context, int worker, int workers) {
    return lanes.prepared(
        context.settings().splitRule(), new Ranks(worker, workers, null, context.run()::checkOpen));
  }

  @Override
  public long count(Context context, int worker, int workers) {
    return prepared(context, worker, workers).geometry().rows();
  }

  @Override
  public Cursor<SharedRows.Place> open(Context context, Position from) {
    return open(context, placesFrom(context, from), from.skip(), null);
  }

  private Places placesFrom(Context context, Position from) {
    long rows = count(context, 0, 1);
    int each = lanes.batchSize / parts;
    long step = from.skip() / each;
    long start =
        new BatchPlaces(rows, lanes.batchSize, false, 0, part, parts, true).from(step)
            + from.skip() % each;
    return new BatchPlaces(rows, lanes.batchSize, false, start, part, parts, true);
  }

  @Override
  public Optional<Plan<RowRun>> inRuns(UnaryOperator<RecordBatch> finish) {
    return Optional.of(new InRuns(this, finish, null));
  }

  @Override
  public Optional<Plan<RowRun>> inRuns(UnaryOperator<RecordBatch> finish, Places places) {
    return Optional.of(new InRuns(this, finish, places));
  }

  /// The same rows in runs.
  ///
  /// @param places those of a worker, or null for all from a position
  private record InRuns(LanesPlan rows, UnaryOperator<RecordBatch> finish, @Nullable Places places)
      implements Plan<RowRun> {
    @Override
    public String id() {
      return rows.id();
    }

    @Override
    public String describe() {
      return rows.describe();
    }

    @Override
    public Traits traits() {
      return rows.traits();
    }

    @Override
    public Optional<String> speedAdvice(StageState measured) {
      return rows.speedAdvice(measured);
    }

    @Override
    public Cursor<RowRun> open(Context context, Position from) {
      return rows.open(
          context, places != null ? places : rows.placesFrom(context, from), 0, finish);
    }
  }

  @Override
  public Cursor<SharedRows.Place> open(Context context, Places places) {
    return open(context, places, 0, null);
  }

  /// The elements are runs if there is a `finish`, and else rows.
  private <T> Cursor<T> open(
      Context own, Places places, long given, @Nullable UnaryOperator<RecordBatch> finish) {
    Context context = own.acrossShards();
    Lanes.Prepared prepared =
        lanes.ofPass(prepared(context, places.worker(), places.workers()), context.randomKey(1, 0));
    var source = new LaneSource(context, prepared, places.workers(), lanes.share / parts, finish);
    return new LanesCursor<>(source, places, context.randomKey(0, 0), given);
  }
}
