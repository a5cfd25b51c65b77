package dev.millrace.loader.tokens;

import static java.util.Objects.requireNonNull;

import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.text.Overlong;
import java.util.Map;
import java.util.OptionalLong;

/// How documents become rows.
///
/// @param tokens the name of the tokens in a batch
/// @param limit the most tokens in a row or, with a budget, in a batch
/// @param fills what other lists have at the separators and in the padding
record RowForm(
    Mode mode,
    String tokens,
    int limit,
    OptionalLong separator,
    long padding,
    Map<String, Long> fills,
    Overlong overlong) {
  static final String LABELS = "labels";

  /// PyTorch's losses pass over this label.
  static final long IGNORED_LABEL = -100;

  /// The size of a document that has no place in any row.
  static final int NO_PLACE = -1;

  enum Mode {
    /// Documents lie end to end, and go on in the next row.
    END_TO_END,
    /// Each row holds whole documents.
    WHOLE,
    /// Each document is a run of a flat file, and a row. A separator is already in it.
    RUNS,
    /// What is planned as a row is a whole batch of documents.
    BUDGET,
    /// Each document is a row, and is not packed.
    SINGLE
  }

  static RowForm of(LoadOptions options, boolean isFlat) {
    String tokens =
        options.tokenizer != null ? options.tokenizer.output() : requireNonNull(options.document());
    LoadOptions.Pack pack = options.pack;
    if (isFlat && (pack == null || options.packsWhole)) {
      throw new IllegalArgumentException(
          "a flat file of tokens has no documents, so it can only be packed end to end");
    }
    if (pack != null) {
      return new RowForm(
          isFlat ? Mode.RUNS : options.packsWhole ? Mode.WHOLE : Mode.END_TO_END,
          tokens,
          pack.length(),
          pack.separator(),
          pack.padding(),
          pack.fills(),
          options.overlong);
    }
    return new RowForm(
        options.budget != null ? Mode.BUDGET : Mode.SINGLE,
        tokens,
        options.budget != null ? options.budget.tokens() : Integer.MAX_VALUE,
        OptionalLong.empty(),
        0,
        Map.of(),
        options.overlong);
  }

  /// Identifies what decides the number of rows.
  String id() {
    return mode + "(" + limit + ", " + added() + ", " + overlong + ")";
  }

  boolean isPacked() {
    return mode != Mode.BUDGET && mode != Mode.SINGLE;
  }

  long fillOf(String column) {
    return fills.getOrDefault(column, column.equals(LABELS) ? IGNORED_LABEL : 0);
  }

  /// Returns how many tokens are added to each document.
  int added() {
    return separator.isPresent() && mode != Mode.RUNS ? 1 : 0;
  }

  boolean isOverlong(int length) {
    return mode != Mode.END_TO_END && length > limit - added();
  }

  /// Returns whether a document of this length is a bad row.
  boolean refuses(int length) {
    return length == Lengths.BAD || (overlong == Overlong.ERROR && isOverlong(length));
  }

  /// Returns the places that a document takes, or [#NO_PLACE].
  int sizeOf(int length) {
    if (length == Lengths.BAD || isOverlong(length)) {
      return length != Lengths.BAD && overlong == Overlong.CUT ? limit : NO_PLACE;
    }
    return isPacked() && length + added() == 0 ? NO_PLACE : length + added();
  }

  String overlongProblem(int length) {
    return "the document has "
        + (length + added())
        + " tokens, and a "
        + (isPacked() ? "row" : "batch")
        + " holds "
        + limit
        + "; raise that, or choose 'cut' or 'skip' with overlong";
  }
}
