package dev.millrace.format;

import dev.millrace.tensor.DType;

/// A feature that training needs, as a survey of the training data found it.
///
/// @param length the number of values in each record that has the feature
/// @param inEveryRecord whether no training record lacks it
public record WantedFeature(
    String name, DType dtype, int length, boolean inEveryRecord, Role role) {
  public enum Role {
    ENCODED_IMAGE,
    INPUT,
    LABEL,
    /// It is wanted in its own type. Where it is missing, a reader may give NaN, empty text, an
    // empty list or the least integer.
    AS_STORED
  }
}
