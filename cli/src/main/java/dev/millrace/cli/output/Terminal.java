package dev.millrace.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.Console;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/// Standard output for results, and standard error for messages and progress.
public final class Terminal {
  private final OutputStream out;
  private final PrintStream err;
  private final boolean interactive;
  private boolean barShown;

  /// Makes a terminal. `interactive` says whether `err` is a screen.
  public Terminal(OutputStream out, PrintStream err, boolean interactive) {
    this.out = new BufferedOutputStream(out, 1 << 16);
    this.err = err;
    this.interactive = interactive;
  }

  public static Terminal ofProcess() {
    return new Terminal(
        new FileOutputStream(FileDescriptor.out), System.err, isErrorStreamAScreen());
  }

  @SuppressWarnings("SystemConsoleNull") // It is null again since JDK 25.
  private static boolean isErrorStreamAScreen() {
    if ("dumb".equals(System.getenv("TERM"))) {
      return false;
    }
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/2"))
          .toString()
          .matches("/dev/(pts/|tty).*");
    } catch (IOException _) {
      Console console = System.console();
      return console != null && console.isTerminal();
    }
  }

  /// Returns `text` with control characters written out, so that data cannot steer the terminal.
  public static String printable(String text) {
    var safe = new StringBuilder();
    text.codePoints()
        .forEach(c ->
            safe.append(
                Character.isISOControl(c)
                        || (Character.getType(c) == Character.FORMAT && c != 0x200d)
                    ? switch (c) {
                      case '\n' -> "\\n";
                      case '\t' -> "\\t";
                      default -> String.format(Locale.ROOT, "\\u%04x", c);
                    }
                    : Character.toString(c)));
    return safe.toString();
  }

  boolean isInteractive() {
    return interactive;
  }

  /// Prints one line of the result, which is already safe.
  public void result(byte[] line) {
    try {
      out.write(line);
      out.write('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void result(String line) {
    hideBar();
    result(printable(line).getBytes(UTF_8));
    flush();
  }

  public void flush() {
    try {
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public synchronized void message(String line) {
    hideBar();
    err.println(printable(line));
  }

  public void trace(Throwable failure) {
    failure.printStackTrace(err);
  }

  public PrintWriter resultWriter() {
    return new PrintWriter(out, true, UTF_8);
  }

  synchronized void showBar(String line) {
    // With wrapping off, a line that is wider than the window is cut and not repeated.
    err.print("\r\033[?7l" + line + "\033[K\033[?7h");
    err.flush();
    barShown = true;
  }

  synchronized void hideBar() {
    if (barShown) {
      err.print("\r\033[K");
      barShown = false;
    }
  }
}
