package dev.millrace.cli;

import dev.millrace.Dataset;
import dev.millrace.auto.infer.BadRecords;
import dev.millrace.cli.output.Terminal;
import dev.millrace.error.DataException;
import dev.millrace.format.UsageException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import picocli.CommandLine.Option;

/// The options with which a command passes over bad records.
final class Skipping {
  @Option(
      names = "--skip-corrupt",
      description = "Pass over bad records, and name each on standard error.")
  private boolean skip;

  @Option(
      names = "--max-errors",
      paramLabel = "N",
      description = "With --skip-corrupt, fail past this many. Default: 1000.")
  private long most = 1000;

  private final AtomicLong skipped = new AtomicLong();

  void check() {
    UsageException.atLeast(0, most, "--max-errors");
  }

  <T> Dataset<T> apply(Dataset<T> dataset, Terminal terminal) {
    return !skip
        ? dataset
        : dataset.skipErrors(
            most,
            failure -> {
              skipped.incrementAndGet();
              terminal.message("skipped " + describe(failure));
            });
  }

  boolean isOn() {
    return skip;
  }

  /// Skips as [#apply] does, but names a record only in the first pass that meets it.
  BadRecords inEveryPass(Terminal terminal) {
    Set<String> named = ConcurrentHashMap.newKeySet();
    return new BadRecords() {
      @Override
      public <T> Dataset<T> handle(Dataset<T> records) {
        return !skip
            ? records
            : records.skipErrors(
                most,
                failure -> {
                  if (named.add(failure.origin().map(Object::toString).orElse(failure.problem()))) {
                    skipped.incrementAndGet();
                    terminal.message("skipped " + describe(failure));
                  }
                });
      }
    };
  }

  /// Skips as [#apply] does, in a pass that is only for an estimate.
  <T> Dataset<T> applyQuietly(Dataset<T> dataset) {
    return skip ? dataset.skipErrors(most, _ -> {}) : dataset;
  }

  static String describe(DataException failure) {
    return failure.origin().map(origin -> origin + ": ").orElse("") + failure.problem();
  }

  void report(Terminal terminal) {
    if (skipped.get() > 0) {
      terminal.message("skipped " + skipped + " bad record(s)");
    }
  }
}
