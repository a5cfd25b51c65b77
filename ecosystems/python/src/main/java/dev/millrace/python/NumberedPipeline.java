package dev.millrace.python;

import dev.millrace.Dataset;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.plan.Settings;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.mix.Timetable;
import dev.millrace.loader.plan.NumberedEpochs;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import java.util.List;

/// Serves the indices of data sets that lie in Python.
record NumberedPipeline(Dataset<Batch<Row>> indices, NumberedEpochs epochs) implements Pipeline {
  static Pipeline of(Message options) {
    List<Long> lengths =
        options.list("sources", Message.class).stream()
            .map(source -> source.whole("length"))
            .toList();
    var epochs = new NumberedEpochs(LoadArguments.optionsOf(options), lengths);
    return new NumberedPipeline(
        Datasets.with(epochs.batches(), Settings::withOwnerCheckingData), epochs);
  }

  @Override
  public Dataset<Batch<Row>> batches(SplitRule rule) {
    return indices;
  }

  @Override
  public long length(SplitRule rule, Ranks ranks) {
    return epochs.length();
  }

  @Override
  public List<Timetable.Progress> progress(long epoch, long step, SplitRule rule, Ranks ranks) {
    return epochs.progress(epoch, step);
  }

  @Override
  public boolean hasNoEffects() {
    return true;
  }
}
