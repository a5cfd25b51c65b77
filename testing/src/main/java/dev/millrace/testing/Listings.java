package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/// Compares a listing with the one in `api/`, so that any change to what is exported shows in
/// review.
public final class Listings {
  public static final Path ROOT = Path.of(System.getProperty("millrace.root"));

  private Listings() {}

  public static void assertCommitted(String name, List<String> lines) throws IOException {
    Path file = ROOT.resolve("api").resolve(name);
    if (Boolean.getBoolean("millrace.rewriteApi")) {
      Files.write(file, lines);
    }
    assertThat(lines)
        .as("api/%s; if the change is meant, run ./dev api", name)
        .containsExactlyElementsOf(Files.readAllLines(file));
  }
}
