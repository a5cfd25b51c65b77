package dev.millrace.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.cli.output.Terminal;
import dev.millrace.format.Selection;
import dev.millrace.format.UsageException;
import dev.millrace.format.table.DataSource;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/// A command that reads data.
abstract class ReadingCommand implements Callable<Integer> {
  abstract List<String> paths();

  @CommandLine.ParentCommand private @Nullable Main main;

  @CommandLine.ArgGroup(exclusive = false, validate = false, heading = "%nReading:%n")
  ReadOptions options = new ReadOptions();

  final Main main() {
    return requireNonNull(main);
  }

  final DataSource open(List<String> given, Selection selection) {
    List<String> paths = given.stream().map(main()::resolve).toList();
    var versions = new HashMap<String, String>();
    paths.forEach(path -> versionOf(path).ifPresent(version -> versions.put(path, version)));
    try {
      return DataSource.open(paths, options.settings(), selection.with(options.filter(), versions));
    } catch (IllegalArgumentException e) {
      throw new UsageException(String.valueOf(e.getMessage()));
    }
  }

  /// Returns the version to read of a table, unless that is the newest.
  Optional<String> versionOf(String path) {
    return Optional.ofNullable(options.tableVersion)
        .filter(_ -> paths().stream().map(main()::resolve).anyMatch(path::equals));
  }

  /// Returns which files of [#paths] are read.
  Selection selection() {
    return new Selection(options.split, false);
  }

  /// Checks the command's own options, before any file is opened.
  void check() {}

  /// Does the work, and returns the exit status.
  abstract int run(DataSource data, Terminal terminal);

  @Override
  public final Integer call() {
    check();
    return openAndRun();
  }

  int openAndRun() {
    return run(open(paths(), selection()), main().terminal);
  }
}
