package dev.millrace.engine.traits;

/// How a stage's output relates to its input.
public enum Output {
  /// A source that reads records from its files.
  FROM_FILES,
  /// Any other source, such as a range, a list or a generator.
  FROM_MEMORY,
  /// Every input element as it is. The stage's positions are those of its input.
  UNCHANGED,
  /// One output for each input, made from that input alone. The stage's positions are those of its
  /// input. Such a stage may be moved behind a reordering.
  MAPPED,
  /// Like [#MAPPED], where the input only refers to a record and the stage reads it. Reading is
  /// faster when neighbouring records come together.
  FETCHED,
  /// Input elements that are chosen, reordered or repeated by their position alone. The stage never
  /// looks at an element, so it may run before the maps below it.
  CHOSEN_BY_POSITION,
  /// Each output is made from several input elements, as a batch is.
  JOINED,
  /// The elements of the datasets that a user's function makes from the input elements.
  INNER_DATASETS,
  /// None of the above. This is always safe to declare, but the stage is then never moved.
  OTHER;

  /// Returns whether the stage is [#MAPPED] or [#FETCHED].
  public boolean isOneToOne() {
    return this == MAPPED || this == FETCHED;
  }
}
