package dev.millrace.auto.infer;

import dev.millrace.format.ImageSize;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// What the user has said about the problem.
///
/// @param label null for the feature called `label`
/// @param excluded the features that the model must not read
/// @param imageSize null to choose one from the images
/// @param categorical the features to take as categories, whatever they look like
/// @param texts the features to take as free text
/// @param weight the feature that holds each example's weight, or null
public record Choices(
    @Nullable String label,
    Target.Task task,
    List<String> excluded,
    @Nullable ImageSize imageSize,
    List<String> categorical,
    List<String> texts,
    @Nullable String weight) {
  public Choices withImageSize(ImageSize size) {
    return new Choices(label, task, excluded, size, categorical, texts, weight);
  }

  /// Returns whether the user has said what kind of values a feature holds.
  boolean states(String feature) {
    return categorical.contains(feature) || texts.contains(feature);
  }
}
