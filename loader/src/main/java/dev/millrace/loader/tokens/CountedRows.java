package dev.millrace.loader.tokens;

import dev.millrace.loader.counts.Search;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The rows of a source that has been counted. A pass lays its windows end to end, and cuts their
/// rows into equal runs, one for each lane. The lanes take turns. So a row follows from its number
/// alone, however the source is mixed.
final class CountedRows implements SourceRows {
  private final Corpus corpus;
  private final Census census;
  private final Crew crew;
  private final LongUnaryOperator passKeys;
  private final int lanes;

  // The present pass: its bundles in order, the extent before each, and its open lanes with the row
  // that each is at.
  private long pass = -1;
  private int[] order = {};
  private long[] starts = {};
  private final Map<Integer, TokenLane> open = new HashMap<>();
  private final long[] nextRows;

  CountedRows(Corpus corpus, Census census, Crew crew, LongUnaryOperator passKeys) {
    this.corpus = corpus;
    this.census = census;
    this.crew = crew;
    this.passKeys = passKeys;
    this.lanes = Integer.highestOneBit(Math.clamp(census.rows(), 1, corpus.bundles.lanes()));
    this.nextRows = new long[lanes];
  }

  /// With its bits reversed, any few neighbouring lanes are spread over the batch.
  @Override
  public double bestPosition(long taken) {
    return (Integer.toUnsignedLong(Integer.reverse((int) (taken % census.rows() % lanes)))
            + 0x1p31 / lanes)
        / 0x1p32;
  }

  @Override
  public @Nullable List<Slice> row(long taken, int position, boolean isOwn) {
    long inPass = taken % census.rows();
    int lane = (int) (inPass % lanes);
    long row =
        lane * (census.rows() / lanes) + Math.min(lane, census.rows() % lanes) + inPass / lanes;
    if (!isOwn && corpus.isUniform() && row < census.rows() - 1) {
      return null;
    }
    if (pass != taken / census.rows()) {
      begin(taken / census.rows());
    }
    TokenLane reader = open.get(lane);
    if (reader == null || row - nextRows[lane] > census.rows() / census.extents().length) {
      if (reader != null) {
        reader.close();
      }
      reader = openAt(row);
      open.put(lane, reader);
      nextRows[lane] = row;
    }
    for (; nextRows[lane] < row; nextRows[lane]++) {
      var _ = reader.next(false);
    }
    nextRows[lane]++;
    return reader.next(isOwn);
  }

  private void begin(long number) {
    open.values().forEach(TokenLane::close);
    open.clear();
    pass = number;
    order = corpus.bundles.order(passKeys.applyAsLong(pass));
    starts = new long[order.length + 1];
    for (int place = 0; place < order.length; place++) {
      starts[place + 1] = starts[place] + census.extentOf(order[place]);
    }
  }

  private TokenLane openAt(long row) {
    long extent = corpus.form.mode() == RowForm.Mode.END_TO_END ? row * corpus.form.limit() : row;
    int place = (int) Search.first(order.length, each -> starts[(int) each + 1] > extent);
    long passed = extent - starts[place];
    int window = 0;
    for (; passed >= census.extentOf(order[place], window); window++) {
      passed -= census.extentOf(order[place], window);
    }
    int[] bundles = order;
    int first = window;
    long key = passKeys.applyAsLong(pass);
    Iterator<Tape.Visit> visits =
        IntStream.range(place, bundles.length)
            .mapToObj(each -> new Tape.Visit(bundles[each], key, each == place ? first : 0, 1))
            .iterator();
    return new TokenLane(
        corpus, crew, new Tape(corpus, crew, visits, (_, _) -> true, 0), passed, null);
  }
}
