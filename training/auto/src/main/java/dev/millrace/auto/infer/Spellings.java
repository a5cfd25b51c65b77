package dev.millrace.auto.infer;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/// Finds a text among those of the training data, whatever its letter case and the spaces around
/// it.
public final class Spellings {
  private final Set<String> texts;

  /// Holds an empty value where several texts differ only in that way.
  private final Map<String, Optional<String>> byFolded = new HashMap<>();

  public Spellings(List<String> texts) {
    this.texts = Set.copyOf(texts);
    this.texts.forEach(
        text -> byFolded.merge(folded(text), Optional.of(text), (_, _) -> Optional.empty()));
  }

  private static String folded(String text) {
    return text.strip().toLowerCase(Locale.ROOT);
  }

  /// Returns the text as the training data has it, or empty if that has none or several like it.
  public Optional<String> known(String text) {
    return texts.contains(text)
        ? Optional.of(text)
        : byFolded.getOrDefault(folded(text), Optional.empty());
  }
}
