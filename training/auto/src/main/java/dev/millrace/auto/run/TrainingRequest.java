package dev.millrace.auto.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.auto.infer.BadRecords;
import dev.millrace.auto.infer.Choices;
import dev.millrace.auto.infer.InferredProblem;
import dev.millrace.format.DataReader;
import dev.millrace.format.ImageSize;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What a run of automatic training is asked to do.
///
/// @param batchSize null for the default
/// @param epochs null for the default
/// @param missingTexts the CSV cells that the user has named as missing values, which `predict`
///   must read alike
public record TrainingRequest(
    DataReader data,
    Optional<DataReader> heldOut,
    Choices choices,
    ModelChoice model,
    Tuning tuning,
    BadRecords badRecords,
    @Nullable Integer batchSize,
    long seed,
    @Nullable Integer epochs,
    long steps,
    @Nullable Long checkpointEvery,
    List<String> missingTexts) {
  public TrainingRequest {
    heldOut.ifPresent(validation -> InferredProblem.requireSameFormat(data, validation));
  }

  /// Returns the request of `millrace train` with no option but those in `choices`.
  public static TrainingRequest usual(DataReader data, Choices choices) {
    return new TrainingRequest(
        data,
        Optional.empty(),
        choices,
        new ModelChoice("", ""),
        Tuning.DEFAULT,
        BadRecords.FAIL,
        null,
        0,
        null,
        Long.MAX_VALUE,
        null,
        List.of());
  }

  boolean statesLength() {
    return epochs != null || steps != Long.MAX_VALUE;
  }

  /// Returns whether a new run would hold rows out, and stop by itself.
  public boolean leavesLengthOpen() {
    return !statesLength() && model.isDefault() && !data.settings().usesFirstReleaseRules();
  }

  /// Returns a hash of the data, and of all options but the run's length. It is stored in
  /// `run.json`, so a new option may enter it only when that is set.
  String identity() {
    ImageSize size = choices.imageSize();
    var parts =
        new ArrayList<Object>(
            Arrays.asList(
                choices.label(),
                choices.task().name(),
                choices.excluded(),
                size == null ? null : size.height() + "x" + size.width(),
                model.identity(),
                requireNonNullElse(batchSize, TrainingPlan.BATCH_SIZE),
                seed));
    if (!tuning.id().equals(Tuning.DEFAULT.id())
        || choices.weight() != null
        || !choices.categorical().isEmpty()
        || !choices.texts().isEmpty()) {
      parts.addAll(
          Arrays.asList(tuning.id(), choices.weight(), choices.categorical(), choices.texts()));
    }
    for (DataReader each : Stream.concat(Stream.of(data), heldOut.stream()).toList()) {
      parts.add(each.settings().id());
      each.files().forEach(file -> parts.addAll(each.idOf(file)));
    }
    return UUID.nameUUIDFromBytes(parts.toString().getBytes(UTF_8)).toString();
  }
}
