package dev.millrace.operator;

import dev.millrace.bytes.FilesPlan;
import dev.millrace.engine.Context;
import dev.millrace.engine.Keys;
import dev.millrace.engine.Numbered;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Source;
import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/// A source whose element `i` is a function of `i`: a range, a list, tensor slices or files. Exact.
///
/// @param contents gives the source's [Plan#identity]
public record IndexedPlan<T>(
    long count,
    LongFunction<? extends T> element,
    String describe,
    Supplier<Optional<String>> contents,
    List<DataFile> files,
    @Nullable Plan<T> inFirstRelease)
    implements Numbered<T> {
  public IndexedPlan(
      long count,
      LongFunction<? extends T> element,
      String describe,
      Supplier<Optional<String>> contents) {
    this(count, element, describe, contents, List.of(), null);
  }

  @Override
  public Plan<T> asFirstRelease() {
    return inFirstRelease == null ? this : inFirstRelease;
  }

  @Override
  public List<DataFile> originFiles() {
    return count > 0 && element.apply(0) instanceof DataFile
        ? LongStream.range(0, count)
            .<Object>mapToObj(element)
            .filter(DataFile.class::isInstance)
            .map(DataFile.class::cast)
            .toList()
        : List.of();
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
    return ofFiles(files, null);
  }

  /// Returns the source of `files`, where release 0.1.0 may have had another.
  public static IndexedPlan<DataFile> ofFiles(
      List<DataFile> files, @Nullable Plan<DataFile> inFirstRelease) {
    return new IndexedPlan<>(
        files.size(),
        i -> files.get((int) i),
        "listFiles",
        () -> FilesPlan.identityOf(files),
        files,
        inFirstRelease);
  }
}
