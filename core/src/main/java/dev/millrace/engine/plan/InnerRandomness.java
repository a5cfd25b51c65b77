package dev.millrace.engine.plan;

/// Remembers whether the inner datasets of one `flatMap` or `interleave` were random.
///
/// A user's function makes those datasets, so this is known only once some of them have been
/// opened.
public final class InnerRandomness {
  private volatile boolean random;
  private volatile boolean reshuffles;

  void note(Plan<?> inner) {
    if (!reshuffles && inner.randomStages() > 0) {
      random = true;
      if (inner.reshuffles()) {
        reshuffles = true;
      }
    }
  }

  public boolean isRandom() {
    return random;
  }

  public boolean reshuffles() {
    return reshuffles;
  }
}
