package dev.millrace.cli.training;

/// Writes the commands that messages suggest.
final class Shell {
  private Shell() {}

  /// Returns a path as one word that a shell passes on unchanged, and that is not taken for an
  /// option.
  static String quoted(String path) {
    String word = path.startsWith("-") ? "./" + path : path;
    return word.matches("[\\w./:=@%+,-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
