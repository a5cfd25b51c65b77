package dev.millrace.cli;

import dev.millrace.cli.output.Terminal;
import dev.millrace.cli.process.QuietStart;
import dev.millrace.error.DataException;
import dev.millrace.error.PeerException;
import dev.millrace.error.spelling.Names;
import dev.millrace.error.spelling.Reasons;
import dev.millrace.format.UsageException;
import dev.millrace.jvm.JvmSetup;
import dev.millrace.train.Cluster;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/// The `millrace` command.
@Command(
    name = "millrace",
    description = "Streams training data from files and tables, on a disk or in a bucket.",
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT,
    sortOptions = false,
    sortSynopsis = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    versionProvider = Main.Version.class)
public sealed class Main {
  /// The command with all its subcommands, for the tools that list them.
  @Command(
      subcommands = {
        TrainCommand.class,
        EvaluateCommand.class,
        PredictCommand.class,
        CatCommand.class,
        InspectCommand.class,
        VerifyCommand.class,
        ConvertCommand.class,
        IndexCommand.class,
        PreviewCommand.class,
        ProfileCommand.class
      })
  static final class Complete extends Main {
    Complete() {
      super(Terminal.ofProcess(), List.of());
    }
  }

  private static final int FAILED = 1;
  private static final int USAGE = 2;

  /// Held here, since the logging system forgets a logger that nobody holds.
  private static final Logger LOG = Logger.getLogger("dev.millrace");

  @Option(
      names = "--debug",
      scope = CommandLine.ScopeType.INHERIT,
      description = "Print a stack trace with an error.")
  private boolean debug;

  final Terminal terminal;

  final List<String> args;

  /// The cluster in which a launcher has placed this worker, and the driver's working folder.
  @Nullable Cluster cluster;

  private String directory = "";

  private Main(Terminal terminal, List<String> args) {
    this.terminal = terminal;
    this.args = args;
  }

  /// Returns a path from the command line as this process must open it.
  String resolve(String path) {
    return directory.isEmpty() || path.startsWith("/") || path.contains("://")
        ? path
        : directory + "/" + path;
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "millrace "
            + Objects.requireNonNullElse(
                Main.class.getPackage().getImplementationVersion(), "(not packaged)")
      };
    }
  }

  /// Runs the command, and exits with its status.
  public static void main(String[] args) {
    if (List.of(args).equals(List.of("--version"))) {
      // Building picocli's model would take four times as long as all the rest.
      System.out.println(new Version().getVersion()[0]);
      return;
    }
    QuietStart.allow();
    JvmSetup.prepare();
    System.exit(run(Terminal.ofProcess(), args));
  }

  static int run(Terminal terminal, String... args) {
    var main = new Main(terminal, List.of(args));
    try {
      return main.execute();
    } catch (ParameterException e) {
      terminal.message("millrace: " + Reasons.withoutClassNames(String.valueOf(e.getMessage())));
      if (e instanceof CommandLine.UnmatchedArgumentException unmatched
          && !unmatched.getSuggestions().isEmpty()) {
        terminal.message("Did you mean " + suggestion(unmatched) + "?");
      }
      terminal.message("See '" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
      return USAGE;
    } catch (RuntimeException | Error e) {
      return main.report(e);
    }
  }

  private static String suggestion(CommandLine.UnmatchedArgumentException unmatched) {
    return Names.nearest(unmatched.getUnmatched().getFirst(), unmatched.getSuggestions())
        .orElse(unmatched.getSuggestions().getFirst());
  }

  /// Runs a command inside a launched worker, and throws what it fails with.
  static int work(Terminal terminal, WorkerTask task, Cluster cluster) {
    JvmSetup.prepare();
    var main = new Main(terminal, task.args());
    main.cluster = cluster;
    main.directory = task.directory();
    return main.execute();
  }

  private int execute() {
    Handler notices = notices(terminal);
    LOG.setLevel(Level.FINE);
    LOG.setUseParentHandlers(false);
    LOG.addHandler(notices);
    try {
      // A file may be called @name.
      CommandLine line =
          withSubcommands(new CommandLine(this))
              .setExpandAtFiles(false)
              .setCaseInsensitiveEnumValuesAllowed(true)
              .setOut(terminal.resultWriter());
      int status = new CommandLine.RunLast().execute(line.parseArgs(args.toArray(String[]::new)));
      terminal.flush();
      return status;
    } catch (CommandLine.ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    } finally {
      LOG.removeHandler(notices);
    }
  }

  /// Adds only the subcommand that was named, if one was, since each adds to the time to start.
  private CommandLine withSubcommands(CommandLine line) {
    List<Class<?>> all = List.of(Complete.class.getAnnotation(Command.class).subcommands());
    List<Class<?>> named =
        all.stream()
            .filter(type -> args.indexOf(type.getAnnotation(Command.class).name()) == 0)
            .toList();
    (named.isEmpty() ? all : named).forEach(line::addSubcommand);
    line.getSubcommands().values().forEach(command -> hideWhatIsMissing(command.getCommandSpec()));
    return line;
  }

  /// The wheel and the small archive have no TensorFlow. What they cannot do is left out of the
  /// help, and says why when it is asked for.
  private static void hideWhatIsMissing(CommandLine.Model.CommandSpec command) {
    if (Main.class.getClassLoader().getResource("org/tensorflow/TensorFlow.class") != null) {
      return;
    }
    command.usageMessage().hidden(List.of("train", "evaluate", "predict").contains(command.name()));
    Stream.of("--workers", "--master", "--worker-timeout")
        .flatMap(name -> Stream.ofNullable(command.findOption(name)))
        .forEach(option -> {
          command.remove(option);
          command.addOption(option.toBuilder().hidden(true).build());
        });
  }

  private int report(Throwable failure) {
    if (failure instanceof UncheckedIOException
        && String.valueOf(failure.getMessage()).contains("Broken pipe")) {
      return 0;
    }
    try {
      terminal.flush();
    } catch (UncheckedIOException e) {
      failure.addSuppressed(e);
    }
    terminal.message(
        "millrace: "
            + Reasons.withoutClassNames(
                String.valueOf(
                    switch (failure) {
                      case OutOfMemoryError _ ->
                          "out of memory; raise the heap, as with MILLRACE_OPTS=-Xmx8g";
                      case DataException known ->
                          String.valueOf(known.getMessage())
                              .replaceFirst(" \\[\\w+ at \\w+\\.java:\\d+]$", "");
                      case IllegalArgumentException _,
                          ArithmeticException _,
                          PeerException _,
                          CancellationException _ ->
                          failure.getMessage();
                      case NoClassDefFoundError e
                          when String.valueOf(e.getMessage()).startsWith("org/tensorflow/") ->
                          "this installation has no TensorFlow, which train, evaluate and predict need; use the full archive, or a checkout";
                      case IllegalStateException e when e.getCause() instanceof LinkageError ->
                          e.getMessage();
                      case UncheckedIOException e -> "cannot write the output: " + e.getMessage();
                      default -> Reasons.of(failure) + (debug ? "" : " (--debug shows where)");
                    })));
    if (debug) {
      terminal.trace(failure);
    }
    return failure instanceof UsageException ? USAGE : FAILED;
  }

  /// Returns the handler that shows each of the library's notices once.
  private static Handler notices(Terminal terminal) {
    Set<String> shown = ConcurrentHashMap.newKeySet();
    return new Handler() {
      @Override
      public void publish(LogRecord record) {
        if (shown.add(record.getMessage())) {
          terminal.message(record.getMessage());
        }
      }

      @Override
      public void flush() {}

      @Override
      public void close() {}
    };
  }
}
