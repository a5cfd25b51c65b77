package dev.millrace.auto.infer;

import dev.millrace.format.ImageSize;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// What the user has said about the problem.
///
/// @param label null for the feature called `label`
/// @param excluded the features that the model must not read
/// @param imageSize null to choose one from the images
public record Choices(
    @Nullable String label,
    Target.Task task,
    List<String> excluded,
    @Nullable ImageSize imageSize) {}
