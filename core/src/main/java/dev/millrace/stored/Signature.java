package dev.millrace.stored;

import dev.millrace.engine.plan.Plan;
import dev.millrace.storage.DataFile;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;

/// Short hashes of a plan's stages and files. With them, a checkpoint of another pipeline is
/// refused, and the message names the stage or the file that differs. They are part of the stored
/// format.
///
/// @param stages one hash for each stage, last stage first
/// @param files one hash for each group of neighbouring files
public record Signature(long seed, List<Long> stages, List<Long> files) {
  /// Keeps a checkpoint small however many files there are.
  private static final int MOST_GROUPS = 128;

  private static List<Plan<?>> stagesOf(Plan<?> plan) {
    return plan.stages().filter(stage -> !stage.isTransparent()).toList();
  }

  private static List<List<DataFile>> groupsOf(Plan<?> plan) {
    List<DataFile> all = plan.stages().flatMap(stage -> stage.files().stream()).toList();
    return all.stream()
        .gather(Gatherers.windowFixed(Math.max(1, Math.ceilDiv(all.size(), MOST_GROUPS))))
        .toList();
  }

  private static long hash(List<?> parts) {
    return HexFormat.fromHexDigitsToLong(Fingerprint.ofElements(parts).orElseThrow(), 0, 16);
  }

  /// A file's folder is left out, so that it may be reached by another path.
  public static Signature of(Plan<?> plan, long seed) {
    return new Signature(
        seed,
        stagesOf(plan).stream()
            .map(stage ->
                hash(
                    List.of(
                        Fingerprint.idOf(stage),
                        stage.files().isEmpty() ? stage.fingerprint().orElse("") : "",
                        stage.inputs().size())))
            .toList(),
        groupsOf(plan).stream()
            .map(group ->
                hash(
                    group.stream()
                        .map(
                            file -> List.of(file.name(), file.stat().size(), file.stat().version()))
                        .toList()))
            .toList());
  }

  /// Says how `saved` differs from this signature of `plan`, if it does.
  public Optional<String> difference(Signature saved, Plan<?> plan) {
    if (!stages.equals(saved.stages)) {
      int at = firstDifference(stages.reversed(), saved.stages.reversed());
      return Optional.of(
          "of another pipeline, which "
              + (at < stages.size()
                  ? "differs at '" + stagesOf(plan).reversed().get(at).describe() + "'"
                  : "has more stages"));
    }
    if (files.size() != saved.files.size()) {
      return Optional.of("of another number of files");
    }
    if (!files.equals(saved.files)) {
      List<DataFile> group = groupsOf(plan).get(firstDifference(files, saved.files));
      return Optional.of(
          "of other files: "
              + (group.size() == 1
                  ? group.getFirst().path()
                  : "one from " + group.getFirst() + " to " + group.getLast())
              + " is new or has changed");
    }
    return seed == saved.seed
        ? Optional.empty()
        : Optional.of("of the seed " + saved.seed + ", and this pipeline's is " + seed);
  }

  private static int firstDifference(List<Long> one, List<Long> other) {
    int shorter = Math.min(one.size(), other.size());
    return IntStream.range(0, shorter)
        .filter(i -> !one.get(i).equals(other.get(i)))
        .findFirst()
        .orElse(shorter);
  }
}
