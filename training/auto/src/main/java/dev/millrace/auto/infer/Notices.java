package dev.millrace.auto.infer;

/// Tells the user what automatic training has noticed.
public final class Notices {
  private Notices() {}

  public static void warn(String message) {
    System.getLogger("dev.millrace").log(System.Logger.Level.WARNING, message);
  }
}
