package dev.millrace.error;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The one exception with which a pipeline fails.
///
/// Its message names the place, the problem and the stage: `train-3.tfrecord, record 5, offset 510:
/// the payload's checksum is wrong [read TFRecord]`. What a user's function threw is the cause.
public sealed class DataException extends RuntimeException permits StorageException {
  private static final long serialVersionUID = 1;

  private final String problem;
  private final transient @Nullable Origin origin;
  private final @Nullable String stage;

  /// Makes an exception with no place. A pipeline adds the element's origin and the stage.
  public DataException(String problem) {
    this(problem, null, null, null);
  }

  /// Makes an exception with as much as is known of its place.
  public DataException(
      String problem, @Nullable Origin origin, @Nullable String stage, @Nullable Throwable cause) {
    super(
        (origin == null ? "" : origin + ": ") + problem + (stage == null ? "" : " [" + stage + "]"),
        cause);
    this.problem = problem;
    this.origin = origin;
    this.stage = stage;
  }

  /// Returns what was wrong, without the place or the stage.
  public String problem() {
    return problem;
  }

  /// Returns where the element at fault came from.
  public Optional<Origin> origin() {
    return Optional.ofNullable(origin);
  }

  /// Returns the stage that failed.
  public Optional<String> stage() {
    return Optional.ofNullable(stage);
  }
}
