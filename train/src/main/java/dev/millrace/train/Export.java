package dev.millrace.train;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.PendingFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// Moves SavedModels between local folders, where TensorFlow needs them, and any storage.
final class Export {
  static final String GRAPH = "saved_model.pb";

  private static final Pattern OWN_FILE =
      Pattern.compile("saved_model\\.pb|fingerprint\\.pb|(variables|assets)/.*");

  private Export() {}

  static void write(Replicas replicas, DataFile folder) {
    try {
      if (folder.path().contains("://")) {
        upload(replicas, folder);
      } else {
        replace(replicas, Path.of(folder.path()).toAbsolutePath().normalize());
      }
    } catch (IOException e) {
      throw StorageException.of(folder.path(), "export", e);
    } catch (org.tensorflow.exceptions.TensorFlowException e) {
      throw new StorageException(folder.path(), "cannot export: " + e.getMessage(), e);
    }
  }

  private static void replace(Replicas replicas, Path target) throws IOException {
    Path stage = target.resolveSibling(".millrace-" + target.getFileName() + ".export");
    // A killed export may have left its stage, with the only copy of the old model.
    putBack(stage, target);
    if (Files.exists(target)) {
      refuseOthers(Files.isDirectory(target) ? namesIn(target) : List.of(""), List.of());
    }
    Files.createDirectories(stage);
    try {
      replicas.export(stage.resolve("new"));
      if (Files.exists(target)) {
        Files.move(target, stage.resolve("old"));
      }
      Files.move(stage.resolve("new"), target, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      putBack(stage, target);
    }
  }

  private static void putBack(Path stage, Path target) throws IOException {
    if (!Files.exists(target) && Files.exists(stage.resolve("old"))) {
      Files.move(stage.resolve("old"), target);
    }
    if (Files.exists(stage)) {
      delete(stage);
    }
  }

  /// Objects cannot be renamed together. So the graph goes first and comes last, and a folder that
  /// has one is whole.
  private static void upload(Replicas replicas, DataFile folder) throws IOException {
    List<String> old = namesIn(folder);
    Path stage = Files.createTempDirectory("millrace");
    try {
      Path model = stage.resolve("new");
      replicas.export(model);
      refuseOthers(old, namesIn(model));
      folder.resolve(GRAPH).delete();
      old.forEach(name -> folder.resolve(name).delete());
      for (String name :
          namesIn(model).stream().sorted(Comparator.comparing(GRAPH::equals)).toList()) {
        try (PendingFile out = folder.resolve(name).create()) {
          Files.copy(model.resolve(name), out);
          out.commit();
        }
      }
    } finally {
      delete(stage);
    }
  }

  /// Copies a SavedModel to a new temporary folder, which the caller deletes.
  static Path download(DataFile folder) {
    var _ = folder.resolve(GRAPH).stat();
    try {
      Path copy = Files.createTempDirectory("millrace");
      try {
        for (String name : namesIn(folder).stream().filter(OWN_FILE.asMatchPredicate()).toList()) {
          Path file = copy.resolve(name).normalize();
          if (file.startsWith(copy)) {
            Files.createDirectories(requireNonNull(file.getParent()));
            try (InputStream in = folder.resolve(name).open(0)) {
              Files.copy(in, file);
            }
          }
        }
      } catch (IOException | RuntimeException e) {
        delete(copy);
        throw e;
      }
      return copy;
    } catch (IOException e) {
      throw StorageException.of(folder.path(), "load", e);
    }
  }

  private static List<String> namesIn(DataFile folder) {
    return folder.walk().stream()
        .map(file -> file.path().substring(folder.resolve("").path().length()))
        .toList();
  }

  static List<String> namesIn(Path folder) {
    return namesIn(DataFile.of(folder));
  }

  /// Without a graph the folder is no model, and may hold only what a killed upload left of
  /// `fresh`.
  private static void refuseOthers(List<String> names, List<String> fresh) throws IOException {
    if (!names.stream()
        .allMatch(names.contains(GRAPH) ? OWN_FILE.asMatchPredicate() : fresh::contains)) {
      throw new IOException(
          "the folder holds other files than a SavedModel's, which replacing it would lose");
    }
  }

  static void delete(Path folder) {
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path path : all.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    } catch (IOException e) {
      throw StorageException.of(folder.toString(), "delete", e);
    }
  }
}
