package dev.millrace.tensor;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;

/// One column of some runs of rows, end to end, which have not been copied together.
///
/// @param index the column's place in each run's batch
public record JoinedColumn(List<Run> runs, int index, int length) implements ColumnView {
  /// Rows that follow each other in a batch.
  public record Run(RecordBatch batch, int from, int count) {}

  @Override
  public ColumnType type() {
    return runs.getFirst().batch.view(index).type();
  }

  @Override
  public long bytes() {
    long bytes = 0;
    for (Run run : runs) {
      bytes += run.batch.view(index).bytes() * run.count / Math.max(1, run.batch.rows());
    }
    return bytes;
  }

  @Override
  public Column plain() {
    var views = new ColumnView[runs.size()];
    boolean coded = false;
    for (int r = 0; r < views.length; r++) {
      views[r] = runs.get(r).batch.view(index);
      coded |= views[r] instanceof CodedColumn;
    }
    return coded ? rowByRow(views) : runByRun(views);
  }

  private Column runByRun(ColumnView[] views) {
    var all =
        new Gather(new int[views.length], new int[views.length], new int[views.length], length);
    var columns = new Column[views.length];
    for (int r = 0; r < views.length; r++) {
      all.sources()[r] = r;
      all.starts()[r] = runs.get(r).from;
      requireNonNull(all.lengths())[r] = runs.get(r).count;
      columns[r] = views[r].plain();
    }
    return all.from(columns);
  }

  private Column rowByRow(ColumnView[] views) {
    var all = new Gather(new int[length], new int[length], null, length);
    var columns = new ArrayList<Column>();
    for (int r = 0, at = 0; r < views.length; at += runs.get(r++).count) {
      Run run = runs.get(r);
      if (views[r] instanceof CodedColumn coded) {
        coded.locate(run.from, run.count, columns.size(), all.sources(), all.starts(), at);
        columns.addAll(coded.dictionaries());
        continue;
      }
      for (int i = 0; i < run.count; i++) {
        all.sources()[at + i] = columns.size();
        all.starts()[at + i] = run.from + i;
      }
      columns.add(views[r].plain());
    }
    return all.from(columns.toArray(new Column[0]));
  }
}
