import org.jspecify.annotations.NullMarked;

/// The `millrace` command. It exports nothing.
@NullMarked
module dev.millrace.cli {
  requires dev.millrace.image;
  requires dev.millrace.train;
  requires com.fasterxml.jackson.core;
  requires info.picocli;
  requires java.desktop;
  requires java.logging;

  uses dev.millrace.cli.Engine;

  opens dev.millrace.cli to
      info.picocli;
  opens dev.millrace.cli.data to
      info.picocli;
}
