package dev.millrace.loader.mix;

import dev.millrace.engine.plan.Places;
import dev.millrace.loader.counts.Search;
import java.util.function.LongUnaryOperator;

/// Where a mix's batches lie among the rows of one pass over one of its sources. The pass may span
/// epochs.
final class PassPlaces implements Places {
  private final Places mix;
  private final long length;
  private final long epoch;
  private final LongUnaryOperator taken;
  private final long size;

  // The steps of the pass, counted through all the epochs.
  private final long first;
  private final long end;

  /// Takes the places of the mix in its present `epoch`, which has `length` of them.
  ///
  /// @param taken says how many rows of the pass come before a place, counted through all the
  ///   epochs. It may exceed their range.
  /// @param size the number of rows in the pass
  PassPlaces(Places mix, long length, long epoch, LongUnaryOperator taken, long size) {
    this.mix = mix;
    this.length = length;
    this.epoch = epoch;
    this.taken = taken;
    this.size = size;
    long most = Long.MAX_VALUE / 2 / length * mix.steps();
    this.first = Search.first(most, step -> borderAt(step, 1, 1) > 0);
    this.end = Search.first(most, step -> borderAt(step, 0, 1) == size);
  }

  private long rowAt(long step, long place) {
    return Math.clamp(taken.applyAsLong(step / mix.steps() * length + place), 0, size);
  }

  private long borderAt(long step, int part, int parts) {
    return rowAt(step, mix.border(step % mix.steps(), part, parts));
  }

  @Override
  public long steps() {
    return end - first;
  }

  @Override
  public long border(long step, int part, int parts) {
    return borderAt(first + step, part, parts);
  }

  @Override
  public long before(long step, int part, int parts) {
    return parts == 1 ? border(step, 0, 1) : Places.super.before(step, part, parts);
  }

  @Override
  public long firstStep() {
    return Math.max(0, epoch * mix.steps() + mix.firstStep() - first);
  }

  @Override
  public long endStep() {
    return Math.min(end, (epoch + 1) * mix.steps()) - first;
  }

  @Override
  public long from(long step) {
    return rowAt(first + step, mix.from((first + step) % mix.steps()));
  }

  @Override
  public long to(long step) {
    return rowAt(first + step, mix.to((first + step) % mix.steps()));
  }

  @Override
  public int worker() {
    return mix.worker();
  }

  @Override
  public int workers() {
    return mix.workers();
  }
}
