package dev.millrace.auto.infer;

/// Writes the commands that messages suggest.
public final class Shell {
  private Shell() {}

  /// Returns a path as one word that a shell passes on unchanged, and that is not taken for an
  /// option.
  public static String quoted(String path) {
    String word = path.startsWith("-") ? "./" + path : path;
    return word.matches("[\\w./:=@%+,-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
