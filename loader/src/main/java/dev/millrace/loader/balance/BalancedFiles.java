package dev.millrace.loader.balance;

import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.FileVersions;
import dev.millrace.engine.plan.NumberedPlan;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.random.Permutation;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.image.format.ImageTable;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;

/// Image files, as many of each class as of any other. A file that is drawn twice gets other random
/// numbers each time.
public record BalancedFiles(List<DataFile> files, List<List<DataFile>> classes, String column)
    implements NumberedPlan<DataFile> {
  /// Sorts `files` into classes, by a column of their table.
  public static BalancedFiles of(List<DataFile> files, ImageTable table, Field column) {
    Column values =
        table.described(files, new Schema(List.of(Quota.requireClasses(column)))).column(0);
    var classes = new TreeMap<String, List<DataFile>>();
    for (int row = 0; row < files.size(); row++) {
      classes
          .computeIfAbsent(Quota.classOf(values, row, column), _ -> new ArrayList<>())
          .add(files.get(row));
    }
    Quota.requireFew(classes.size(), column);
    return new BalancedFiles(files, List.copyOf(classes.values()), column.name());
  }

  @Override
  public String id() {
    return "files balanced by " + column;
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.FROM_MEMORY, Randomness.NEW_ORDER, Sharding.NONE, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public long cardinality() {
    return files.size();
  }

  @Override
  public Optional<String> fingerprint() {
    return FileVersions.of(files);
  }

  @Override
  public Maker<DataFile> maker(Context context) {
    long key = context.randomKey(0, 0);
    List<Permutation> orders =
        IntStream.range(0, classes.size())
            .mapToObj(each -> new Permutation(classes.get(each).size(), Keys.mix(key, each)))
            .toList();
    return (number, out) -> {
      int each = (int) (number % classes.size());
      List<DataFile> own = classes.get(each);
      DataFile file = own.get((int) orders.get(each).at(number / classes.size() % own.size()));
      out.add(file, new Source(file, Source.Unit.FILE), 0, 0, Keys.mix(context.key(), number));
    };
  }
}
