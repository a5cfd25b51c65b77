package dev.millrace;

/// Whether the two sides of a [zip][Dataset#zip(Dataset, Dataset, Draws)] draw the same random
/// numbers.
public enum Draws {
  /// The same random step on both sides does the same to both, as an image and its mask need.
  SHARED,

  /// `mapRandom` and random image steps draw other numbers on each side, as two augmented views of
  /// one image need. Shuffles with one seed still stay aligned.
  INDEPENDENT
}
