package dev.millrace.operator;

import dev.millrace.bytes.FilesPlan;
import dev.millrace.engine.Context;
import dev.millrace.engine.Keys;
import dev.millrace.engine.Numbered;
import dev.millrace.engine.Source;
import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/// A source whose element `i` is a function of `i`: a range, a list, tensor slices or files. Exact.
///
/// @param contents gives the source's [Plan#identity]
public record IndexedPlan<T>(
    long count,
    LongFunction<? extends T> element,
    String describe,
    Supplier<Optional<String>> contents,
    List<DataFile> files)
    implements Numbered<T> {
  public IndexedPlan(
      long count,
      LongFunction<? extends T> element,
      String describe,
      Supplier<Optional<String>> contents) {
    this(count, element, describe, contents, List.of());
  }

  @Override
  public boolean loops() {
    return count == INFINITE;
  }

  @Override
  public long cardinality() {
    return count;
  }

  @Override
  public Optional<String> identity() {
    return contents.get();
  }

  @Override
  public Maker<T> maker(Context context) {
    return (number, out) -> {
      T value = element.apply(number);
      if (value instanceof DataFile file) {
        out.add(file, new Source(file, Source.Unit.FILE), 0, 0, Keys.mix(context.key(), number));
      } else {
        context.addMade(out, value, number);
      }
    };
  }

  /// Returns the source of `listFiles`.
  public static IndexedPlan<DataFile> ofFiles(List<DataFile> files) {
    return new IndexedPlan<>(
        files.size(),
        i -> files.get((int) i),
        "listFiles",
        () -> FilesPlan.identityOf(files),
        files);
  }
}
