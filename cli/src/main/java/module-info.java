import org.jspecify.annotations.NullMarked;

/// The `millrace` command. It exports nothing.
@NullMarked
module dev.millrace.cli {
  requires dev.millrace.auto;
  requires dev.millrace.image;
  requires dev.millrace.loader;
  requires dev.millrace.tokenizer;
  requires com.fasterxml.jackson.databind;
  requires info.picocli;
  requires java.desktop;
  requires java.logging;

  uses dev.millrace.cli.WorkerLauncher;

  opens dev.millrace.cli to
      info.picocli;
}
