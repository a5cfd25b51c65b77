package dev.millrace.auto.run;

import static java.util.Objects.requireNonNull;

import dev.millrace.auto.infer.LabelTables;
import dev.millrace.auto.infer.Notices;
import dev.millrace.auto.infer.Shell;
import dev.millrace.error.StorageException;
import dev.millrace.format.DataReader;
import dev.millrace.paths.PathNames;
import dev.millrace.paths.SplitWords;
import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/// Refuses to train on data that is meant to be held out.
public record HeldOutChecks(DataReader data, Optional<DataReader> heldOut) {
  /// How TensorFlow Datasets names a shard: the data set, the split, and the shard's number.
  private static final Pattern TFDS_SHARD =
      Pattern.compile("(.+-([^-.]+))\\.tfrecord-\\d+-of-\\d+");

  private static final int DEEPEST = 4;

  public void run() {
    for (String path : data.paths()) {
      // Braces spell out which parts are wanted.
      if (!path.contains("{")) {
        Set<DataFile> listed =
            data.paths().size() == 1 ? Set.of() : Set.copyOf(DataFile.of(path).list());
        List<String> files =
            data.files().stream()
                .filter(file -> listed.isEmpty() || listed.contains(file))
                .map(DataFile::path)
                .toList();
        partsAmong(files).ifPresent(this::refuse);
      }
    }
    if (data.paths().size() > 1) {
      partsAmong(data.files().stream().map(DataFile::path).toList())
          .ifPresent(parts ->
              Notices.warn(
                  "training on all of "
                      + String.join(", ", parts.values())
                      + "; to hold one out, give it as --validation"));
    }
    heldOut.ifPresent(this::refuseShared);
  }

  /// Returns a folder or a glob for each part of a data set, by its name, if the files are of
  /// several parts.
  private Optional<SortedMap<String, String>> partsAmong(List<String> paths) {
    String shared =
        paths.stream().reduce(PathNames::sharedFolder).map(PathNames::folderOf).orElse("");
    List<List<String>> below =
        paths.stream()
            .map(path -> List.of(path.substring(shared.length()).split("/", -1)))
            .toList();
    for (int depth = 0; depth < DEEPEST; depth++) {
      int level = depth;
      // An image's file name is ignored, since `test_1.jpg` may be in any class.
      List<String> names =
          below.stream()
              .filter(path -> level < path.size() - (hasClassFolders() ? 1 : 0))
              .map(path -> path.get(level))
              .distinct()
              .toList();
      SortedMap<String, List<String>> parts = byPart(names);
      if (parts.size() > 1) {
        var patterns = new TreeMap<String, String>();
        parts.forEach((part, members) ->
            patterns.put(part, shared + "*/".repeat(level) + patternFor(members, names)));
        return Optional.of(patterns);
      }
    }
    return Optional.empty();
  }

  private SortedMap<String, List<String>> byPart(List<String> names) {
    var parts = new TreeMap<String, List<String>>();
    List<Set<SplitWords.Kind>> kinds =
        names.stream().map(SplitWords::in).filter(found -> !found.isEmpty()).toList();
    boolean splits =
        hasClassFolders()
            ? SplitWords.areSplits(names)
            : kinds.stream().anyMatch(found -> found.contains(SplitWords.Kind.TRAIN));
    for (String name : names) {
      Matcher shard = TFDS_SHARD.matcher(name);
      // A word that all the names have, as in `blood-test-train.csv`, names no part.
      Optional<String> part =
          SplitWords.in(name).stream()
              .filter(kind -> splits && !kinds.stream().allMatch(found -> found.contains(kind)))
              .sorted()
              .map(Enum::name)
              .findFirst();
      if (part.isEmpty()
          && shard.matches()
          && names.stream()
              .anyMatch(other -> other.startsWith(name.substring(0, shard.start(2)) + "train."))) {
        part =
            Optional.of(
                shard.group(2).equals("train") ? SplitWords.Kind.TRAIN.name() : shard.group(2));
      }
      part.ifPresent(key -> parts.computeIfAbsent(key, _ -> new ArrayList<>()).add(name));
    }
    return parts;
  }

  /// Returns a pattern that matches `members`, and no other of `all`.
  private static String patternFor(List<String> members, List<String> all) {
    if (members.size() == 1) {
      return members.getFirst();
    }
    String first = members.getFirst();
    int length = 0;
    while (length < first.length() && sharesStart(members, first.substring(0, length + 1))) {
      length++;
    }
    String start = first.substring(0, length).replaceFirst("\\d+$", "");
    return all.stream().filter(name -> name.startsWith(start)).count() == members.size()
        ? start + "*"
        : "{" + String.join(",", members) + "}";
  }

  private static boolean sharesStart(List<String> names, String start) {
    return names.stream().allMatch(name -> name.startsWith(start));
  }

  private void refuse(SortedMap<String, String> parts) {
    var rest = new TreeMap<>(parts);
    String train =
        Objects.requireNonNullElseGet(
            rest.remove(SplitWords.Kind.TRAIN.name()),
            () -> requireNonNull(rest.pollLastEntry()).getValue());
    String validation =
        rest.getOrDefault(SplitWords.Kind.VALIDATION.name(), rest.get(SplitWords.Kind.TEST.name()));
    // Kaggle's test images have no labels, so they are nothing to validate on.
    Optional<DataFile> table =
        LabelTables.mayApplyTo(data) && !hasClasses(train)
            ? LabelTables.beside(data)
            : Optional.empty();
    throw data.failure(
        "this holds several parts of a data set, and training on all would leave none held out: "
            + String.join(", ", parts.values())
            + ". Use: millrace train "
            + Shell.quoted(train)
            + table
                .map(file -> " --labels " + Shell.quoted(file.path()) + " --label COLUMN")
                .orElse(validation == null ? "" : " --validation " + Shell.quoted(validation)));
  }

  /// Where each file is one example, its folder may be its class.
  private boolean hasClassFolders() {
    return data.format().hasOneRecordPerFile();
  }

  private boolean hasClasses(String folder) {
    return data.files().stream()
        .anyMatch(file ->
            !file.path().startsWith(folder + "/")
                ? folder.contains("*")
                : file.path().indexOf('/', folder.length() + 1) > 0);
  }

  private void refuseShared(DataReader validation) {
    Set<Object> trainedOn =
        data.files().stream().map(HeldOutChecks::identityOf).collect(Collectors.toSet());
    List<DataFile> shared =
        validation.files().stream().filter(file -> trainedOn.contains(identityOf(file))).toList();
    if (!shared.isEmpty()) {
      throw validation.failure(
          shared.size()
              + " validation file(s) are also training files, so the validation score would be too good: "
              + PathNames.some(shared)
              + ". Give training data that leaves them out");
    }
  }

  /// Returns what is the same for every path and link that leads to a file.
  private static Object identityOf(DataFile file) {
    if (file.path().contains("://")) {
      return file.path();
    }
    try {
      Path path = PathNames.local(file.path());
      return Objects.requireNonNullElse(
          Files.readAttributes(path, BasicFileAttributes.class).fileKey(),
          path.toAbsolutePath().normalize());
    } catch (IOException e) {
      throw StorageException.of(file.path(), "read", e);
    }
  }
}
