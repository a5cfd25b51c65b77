package dev.millrace.loader.mix;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.BatchPlaces;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Divisible;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.PlaceRuns;
import dev.millrace.engine.plan.Places;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.select.ChosenPlaces;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.error.DataException;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.tensor.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/// Mixes sources as [Mixing] says, and takes from each only the rows of one worker. Its position is
/// the place in the epoch.
///
/// @param sizes gives each source's number of rows
record DividedMix(List<Plan<Row>> sources, Mixing mixing, Function<Ranks, long[]> sizes)
    implements Plan<Row>, Divisible<Row> {
  @Override
  public String id() {
    return "divided mix(" + mixing.id() + ")";
  }

  @Override
  public String describe() {
    return "mix of " + sources.size();
  }

  @Override
  public List<Plan<?>> inputs() {
    return List.copyOf(sources);
  }

  @Override
  public Plan<Row> withInputs(List<Plan<?>> others) {
    return new DividedMix(others.stream().map(Plan::<Row>cast).toList(), mixing, sizes);
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.OTHER, Randomness.CHOICE, Sharding.NONE, Origins.UNTRACKED, Effects.NONE);
  }

  @Override
  public Optional<Divisible<Row>> divisible() {
    return Optional.of(this);
  }

  private long[] sizes(Context context, int worker, int workers) {
    return sizes.apply(new Ranks(worker, workers, null, context.run()::checkOpen));
  }

  @Override
  public long count(Context context, int worker, int workers) {
    return mixing.timetable(sizes(context, worker, workers)).length();
  }

  @Override
  public Cursor<Row> open(Context context, Position from) {
    return new Mixer(
        context,
        new BatchPlaces(
            count(context, 0, 1), mixing.options().batchSize, false, from.skip(), 0, 1, true),
        from.skip());
  }

  @Override
  public Cursor<Row> open(Context context, Places places) {
    return new Mixer(context, places, 0);
  }

  private final class Mixer extends Producer<Row> {
    private final Places places;
    private final PlaceRuns runs;
    private final long[] counts;
    private final Timetable timetable;
    private final long length;

    /// The epoch, among those over which the sources go on.
    private final long epoch;

    // Each source's present pass, and its rows.
    private final long[] passes = new long[sources.size()];
    private final Map<Integer, Input<Row>> inputs = new HashMap<>();
    private long given;

    Mixer(Context context, Places places, long given) {
      super(context, Position.START);
      this.places = places;
      this.runs = new PlaceRuns(places);
      this.counts = sizes(context, places.worker(), places.workers());
      this.timetable = mixing.timetable(counts);
      this.length = timetable.length();
      this.epoch = timetable.restarts() ? 0 : context.run().epoch();
      this.given = given;
    }

    @Override
    protected Position position() {
      return Position.START.plus(given);
    }

    @Override
    protected boolean fill(Chunk<Row> out) {
      for (; out.size() < context.settings().maxChunk() && runs.advance(); runs.take(1), given++) {
        long place = Math.multiplyExact(epoch, length) + runs.next();
        int source = timetable.schedule().sourceAt(place);
        Input<Row> in = inputOf(source, timetable.schedule().takenBefore(source, place));
        if (in.available() == 0 && out.size() > 0) {
          return true;
        }
        if (!in.advance()) {
          throw new DataException(
              "source " + (source + 1) + " of the mix has fewer rows than were counted");
        }
        in.moveTo(out, 1);
      }
      return runs.advance();
    }

    /// A pass may span epochs, so its order must not depend on the epoch.
    private Input<Row> inputOf(int source, long taken) {
      if (counts[source] == 0) {
        throw Mixing.empty(source);
      }
      Input<Row> in = inputs.get(source);
      long pass = taken / counts[source];
      if (in == null || passes[source] != pass) {
        if (in != null) {
          in.close();
        }
        in =
            new Input<>(
                context
                    .firstEpoch()
                    .fork(source)
                    .fork(timetable.restarts() ? context.run().epoch() : pass),
                source,
                ownRows(source, pass),
                Position.START);
        inputs.put(source, in);
        passes[source] = pass;
      }
      return in;
    }

    private Plan<Row> ownRows(int source, long pass) {
      long first = pass * counts[source];
      int planned = timetable.inForceAt(source, first);
      boolean isChanged = planned != timetable.inForceAt(source, first + counts[source] - 1);
      Places order = placesOf(source, first, timetable.schedules().get(planned));
      return ChosenPlaces.of(
          sources.get(source),
          isChanged ? placesOf(source, first, timetable.schedule()) : order,
          selection ->
              isChanged && selection.divisible().isPresent()
                  ? new PlannedOrder<>(selection, order)
                  : selection);
    }

    private Places placesOf(int source, long first, MixSchedule schedule) {
      return new PassPlaces(
          places,
          length,
          epoch,
          place -> schedule.plannedBefore(source, place) - first,
          counts[source]);
    }

    @Override
    protected void release() {
      inputs.values().forEach(Input::close);
    }
  }
}
