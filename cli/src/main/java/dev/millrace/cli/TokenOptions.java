package dev.millrace.cli;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.format.table.DataSource;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.columns.Weight;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.plan.Epochs;
import dev.millrace.tokenizer.Tokenizer;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The options with which `index` counts tokens.
final class TokenOptions {
  /// The documents' lengths serve rows of any length, so this one only has to be valid.
  private static final int ANY_LENGTH = 2048;

  @Option(
      names = "--tokenizer",
      paramLabel = "FILE",
      description =
          "Count each document's tokens with this tokenizer.json, for a loader that packs them.")
  private @Nullable String tokenizer;

  @Option(
      names = "--column",
      paramLabel = "NAME",
      description =
          "The column of text to count, or without --tokenizer the list of tokens. Default: text.")
  private @Nullable String column;

  @Option(
      names = "--no-special-tokens",
      description = "Leave out the tokens that the tokenizer adds around each text.")
  private boolean leavesOutSpecialTokens;

  boolean areGiven() {
    return tokenizer != null || column != null;
  }

  /// Keeps the lengths of the documents, and returns the number of tokens.
  long count(DataSource data, UnaryOperator<String> resolver, Ranks ranks) {
    String name = requireNonNullElse(column, "text");
    var options = new LoadOptions();
    options.sources = List.of(new LoadOptions.Weighted(data.paths(), Weight.of(1)));
    options.pack = new LoadOptions.Pack(name, ANY_LENGTH, OptionalLong.empty(), 0, Map.of());
    if (tokenizer != null) {
      Tokenizer loaded = Tokenizer.load(resolver.apply(tokenizer));
      options.tokenizer =
          new LoadOptions.Tokenizing(
              name,
              "tokens",
              (leavesOutSpecialTokens ? loaded.withoutSpecialTokens() : loaded)
                  .encoder(name, "tokens"));
    }
    // Some formats are cut in another way for a run of `steps`, which reads no index first.
    var _ = new Epochs(options.with(next -> next.steps = 1), List.of(data)).countTokens(ranks);
    return new Epochs(options, List.of(data)).countTokens(ranks);
  }
}
