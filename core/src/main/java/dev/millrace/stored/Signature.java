package dev.millrace.stored;

import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Settings;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.error.DataException;
import java.util.List;
import java.util.stream.IntStream;

/// Short hashes of a plan's stages and files. With them, a checkpoint of another pipeline is
/// refused, and the message names the stage or the file that differs. They are part of the stored
/// format.
///
/// @param stages the stages that a position depends on, the last first
/// @param hashes one for each of them
public record Signature(
    long seed,
    List<Plan<?>> stages,
    List<Long> hashes,
    FileIdentity files,
    boolean ownerChecksData) {
  public static Signature of(Plan<?> plan, Settings settings) {
    List<Plan<?>> stages = plan.stages().filter(stage -> !stage.isTransparent()).toList();
    return new Signature(
        settings.seed(),
        stages,
        stages.stream()
            .map(
                stage -> hash(stage, stage.files().isEmpty() ? stage.fingerprint().orElse("") : ""))
            .toList(),
        FileIdentity.of(plan),
        settings.ownerChecksData());
  }

  static long hash(Plan<?> stage, String fingerprint) {
    return Fingerprint.shortOf(
        List.of(Fingerprint.idOf(stage), fingerprint, stage.inputs().size()));
  }

  /// Returns what is stored of a place in this plan.
  public StoredPosition at(long epoch, Position position, SplitRule splitRule) {
    var stored =
        new StoredPosition(
            StoredPosition.Age.PRESENT,
            epoch,
            seed,
            hashes,
            files.versions(),
            files::complete,
            position,
            splitRule);
    return ownerChecksData ? stored.withFiles(FileHashes.NONE) : stored;
  }

  /// Returns `saved` as a place in this plan.
  ///
  /// @throws DataException if it is of other stages, files or seed
  public StoredPosition fit(StoredPosition saved) {
    if (saved.age() != StoredPosition.Age.PRESENT) {
      return new PositionMigration(this, saved).migrated();
    }
    boolean isSuperseded = isSuperseded(saved);
    if (!hashes.equals(saved.stages()) && !isSuperseded) {
      List<Long> theirs = saved.stages().reversed();
      int shorter = Math.min(hashes.size(), theirs.size());
      throw otherPipeline(
          IntStream.range(0, shorter)
              .filter(i -> !hashes.reversed().get(i).equals(theirs.get(i)))
              .findFirst()
              .orElse(shorter));
    }
    if (!ownerChecksData) {
      boolean sameVersions = saved.files().versions().equals(files.versions().versions());
      files
          .difference(sameVersions ? saved.files() : saved.completeFiles().get())
          .ifPresent(difference -> {
            throw refusal(difference);
          });
    }
    requireSeed(saved);
    if (isSuperseded && !saved.isAtStart()) {
      PositionMigration.reportRestart(saved.epoch());
    }
    return isSuperseded ? at(saved.epoch(), Position.START, saved.splitRule()) : saved;
  }

  /// Returns whether `saved` holds a stage that this plan has [superseded][Plan#superseded].
  public boolean isSuperseded(StoredPosition saved) {
    return stages.stream()
        .flatMap(stage -> stage.superseded().stream())
        .anyMatch(earlier -> saved.stages().contains(hash(earlier, "")));
  }

  void requireSeed(StoredPosition saved) {
    if (seed != saved.seed()) {
      throw refusal("of the seed " + saved.seed() + ", and this pipeline's is " + seed);
    }
  }

  /// Returns the refusal of a checkpoint that agrees in only so many of the first stages.
  DataException otherPipeline(int agreeing) {
    return refusal(
        "of another pipeline, which "
            + (agreeing < stages.size()
                ? "differs at '" + stages.reversed().get(agreeing).describe() + "'"
                : "has more stages"));
  }

  static DataException refusal(String difference) {
    return new DataException("the checkpoint is " + difference);
  }
}
