package dev.millrace.cli;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Parameters;

/// A command whose positional arguments are all paths of data.
abstract class DataCommand extends ReadingCommand {
  @Parameters(paramLabel = "DATA", arity = "1..*", description = "Files, folders or quoted globs.")
  private List<String> paths = new ArrayList<>();

  @Override
  final List<String> paths() {
    return paths;
  }
}
