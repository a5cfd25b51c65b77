package dev.millrace.arrow;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.paths.SplitWords;
import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// A folder that `save_to_disk` has written. Its notes say which files are its rows: the caches of
/// `map` and `filter` lie beside them.
final class SavedDataset {
  private static final String PARTS = "dataset_dict.json";
  private static final String STATE = "state.json";

  private SavedDataset() {}

  /// Returns the files of one part, or of all for null, or empty if `path` is no such folder.
  static Optional<List<DataFile>> files(String path, @Nullable String split) {
    if (path.matches(
        "(?is).*[*?].*|[a-z]+\\+[a-z]+://.*|.*\\.(arrow|parquet|csv|jsonl?|tfrecord|tar|gz)")) {
      return Optional.empty();
    }
    DataFile folder = DataFile.of(path);
    try {
      if (!folder.resolve(PARTS).isFile() && !folder.resolve(STATE).isFile()) {
        return Optional.empty();
      }
    } catch (StorageException _) {
      return Optional.empty(); // Listing the folder says what is wrong.
    }
    if (folder.resolve(PARTS).isFile()) {
      List<String> parts =
          note(folder.resolve(PARTS)).path("splits").valueStream().map(JsonNode::asText).toList();
      return Optional.of(
          chosen(parts, split, path).stream()
              .flatMap(part -> shardsOf(inside(folder, part)).stream())
              .toList());
    }
    Optional<List<DataFile>> own =
        Optional.of(folder)
            .filter(_ -> folder.resolve("dataset_info.json").isFile())
            .map(SavedDataset::shardsOf);
    if (own.isPresent() && !"train".equals(split)) {
      var _ = chosen(List.of(folder.resolve(STATE).folderName()), split, path);
    }
    return own;
  }

  private static List<String> chosen(List<String> parts, @Nullable String split, String path) {
    if (split == null || split.equals("all")) {
      return parts;
    }
    List<String> alike =
        parts.contains(split)
            ? List.of(split)
            : parts.stream()
                .filter(part -> !Collections.disjoint(SplitWords.in(part), SplitWords.in(split)))
                .toList();
    if (alike.size() != 1) {
      throw new DataException(
          "there is no part '" + split + "' here: its parts are " + parts,
          Origin.ofFile(path),
          null,
          null);
    }
    return alike;
  }

  private static List<DataFile> shardsOf(DataFile folder) {
    Map<String, DataFile> present =
        folder.walk().stream().collect(Collectors.toMap(DataFile::path, file -> file));
    List<DataFile> shards =
        note(folder.resolve(STATE))
            .path("_data_files")
            .valueStream()
            .map(entry -> inside(folder, entry.path("filename").asText()).path())
            .map(shard ->
                Optional.ofNullable(present.get(shard))
                    .orElseThrow(() ->
                        new StorageException(
                            shard, "this file is missing, though " + STATE + " names it", null)))
            .toList();
    if (shards.isEmpty()) {
      throw new DataException(
          "it names no files of data", Origin.ofFile(folder.resolve(STATE).path()), null, null);
    }
    return shards;
  }

  private static DataFile inside(DataFile folder, String name) {
    if (name.contains("/") || name.equals("..")) {
      throw new DataException(
          "its notes name '" + name + "', which lies elsewhere",
          Origin.ofFile(folder.path()),
          null,
          null);
    }
    return folder.resolve(name);
  }

  private static JsonNode note(DataFile file) {
    try {
      return new ObjectMapper().readTree(file.read());
    } catch (IOException e) {
      throw new DataException("this is not valid JSON", Origin.ofFile(file.path()), null, e);
    }
  }

  /// Returns the names of the classes of each column that has any, from the note in a schema.
  static Map<String, List<String>> classesIn(String note) throws IOException {
    var classes = new LinkedHashMap<String, List<String>>();
    new ObjectMapper()
        .readTree(note)
        .path("info")
        .path("features")
        .forEachEntry((column, feature) -> {
          if (feature.path("_type").asText().equals("ClassLabel")) {
            classes.put(column, feature.path("names").valueStream().map(JsonNode::asText).toList());
          }
        });
    return classes;
  }
}
