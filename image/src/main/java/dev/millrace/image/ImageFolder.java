package dev.millrace.image;

import static java.util.stream.Collectors.joining;

import dev.millrace.Dataset;
import dev.millrace.columns.Raw;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.operator.Step;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.regex.Pattern;

/// Image files, labelled by the folders that hold them.
///
/// ```java
/// var pets = ImageFolder.of("pets"); // pets/cat/..., pets/dog/...
/// var batches = pets.dataset()
///     .map(Images.decoder("image").resize(224, 224))
///     .shuffleAll()
///     .batch(32);
/// ```
///
/// The classes are the sorted sub-folders, searched to any depth; a flat folder has none. Files
/// ending in jpg, jpeg, jfif, png, gif, bmp or webp, in any letter case, are images, and the others
/// are passed over.
public final class ImageFolder {
  /// A row's encoded image.
  public static final Feature<BytesTensor> IMAGE = Feature.bytes("image");

  /// A row's index in [#classes]. Rows of a flat folder have none.
  public static final Feature<LongTensor> LABEL = Feature.int64("label");

  private static final Pattern EXTENSION =
      Pattern.compile("(?i)\\.(jpe?g|jpe|jfif|png|gif|bmp|webp)$");

  /// Each file's class, which is empty for one that is in no sub-folder.
  private final SequencedMap<DataFile, String> files;

  private final List<String> classes;
  private final Map<String, LongTensor> labels = new HashMap<>();

  private ImageFolder(SequencedMap<DataFile, String> files, List<String> classes) {
    this.files = files;
    this.classes = List.copyOf(classes);
    for (String name : classes) {
      if (labels.put(name, LongTensor.scalar(labels.size())) != null) {
        throw new IllegalArgumentException("the class '" + name + "' is given twice");
      }
    }
  }

  /// Lists the images in a folder, or those that a glob matches.
  ///
  /// @throws StorageException if there are none
  public static ImageFolder of(String folder) {
    return of(List.of(DataFile.of(folder)));
  }

  /// Lists the images in several folders, whose classes are joined by name. For globs and single
  /// files, the classes are the sub-folders of the deepest folder that holds them all.
  public static ImageFolder of(List<DataFile> folders) {
    var files = new LinkedHashMap<DataFile, String>();
    var loose = new ArrayList<DataFile>();
    for (DataFile folder : folders) {
      List<DataFile> all = folder.list();
      String root = folder.resolve("").path();
      List<DataFile> images =
          all.stream().filter(file -> hasImageName(file) || file.equals(folder)).toList();
      if (all.getFirst().path().startsWith(root)) {
        images.forEach(file -> files.put(file, subFolder(file, root)));
      } else {
        loose.addAll(images);
      }
    }
    String shared =
        loose.stream()
            .map(file -> file.path().substring(0, file.path().lastIndexOf('/') + 1))
            .reduce(ImageFolder::sharedFolder)
            .orElse("");
    loose.forEach(file -> files.putIfAbsent(file, subFolder(file, shared)));
    if (files.isEmpty()) {
      throw new StorageException(
          folders.stream().map(DataFile::path).collect(joining(", ")),
          "no file here is named as an image (jpg, png, gif, bmp or webp)",
          null);
    }
    return new ImageFolder(
        files,
        files.values().stream().filter(name -> !name.isEmpty()).distinct().sorted().toList());
  }

  /// Returns whether a file's name ends as an image's does.
  public static boolean hasImageName(DataFile file) {
    return EXTENSION.matcher(file.name()).find();
  }

  private static String subFolder(DataFile file, String root) {
    return file.path()
        .substring(root.length(), Math.max(root.length(), file.path().indexOf('/', root.length())));
  }

  private static String sharedFolder(String one, String other) {
    String shared = one;
    while (!other.startsWith(shared)) {
      shared = shared.substring(0, shared.lastIndexOf('/', shared.length() - 2) + 1);
    }
    return shared;
  }

  /// Returns the names of the classes, in the order of their labels.
  public List<String> classes() {
    return classes;
  }

  /// Returns the class of one of [#files], or empty if it is in no sub-folder.
  public Optional<String> classOf(DataFile file) {
    return Optional.ofNullable(files.get(file)).filter(name -> !name.isEmpty());
  }

  /// Returns these images labelled by `names`, so that a validation folder that lacks a class still
  /// agrees with the training one.
  ///
  /// @throws DataException if an image is in a folder that is not among them
  public ImageFolder withClasses(List<String> names) {
    var relabelled = new ImageFolder(files, names);
    files.keySet().forEach(relabelled::label);
    return relabelled;
  }

  /// Returns the files, sorted within each folder. Split or shuffle these, and then map [#reader].
  public Dataset<DataFile> files() {
    return Dataset.listFiles(List.copyOf(files.keySet()));
  }

  /// Returns the pure step that reads one of [#files] as a row of [#IMAGE] and [#LABEL].
  public Function<DataFile, Row> reader() {
    return Step.of(
        "read image of " + classes.size() + " classes",
        classes.toString(),
        true,
        file -> {
          Optional<LongTensor> label = label(file);
          var image = (BytesTensor) Raw.wrap(DType.BYTES, new byte[][] {file.read()}, Shape.of());
          return label.isEmpty() ? Row.of(IMAGE, image) : Row.of(IMAGE, image, LABEL, label.get());
        });
  }

  /// Returns `files().map(reader())`. A shuffle after it holds only the files' names.
  public Dataset<Row> dataset() {
    return files().map(reader());
  }

  private Optional<LongTensor> label(DataFile file) {
    String name = files.getOrDefault(file, "");
    if (!classes.isEmpty() && !labels.containsKey(name)) {
      throw new DataException(
          (name.isEmpty()
                  ? "this image is in no class folder"
                  : "the class '" + name + "' is not known")
              + "; the classes are "
              + classes,
          Origin.ofFile(file.path()),
          null,
          null);
    }
    return Optional.ofNullable(labels.get(name));
  }
}
