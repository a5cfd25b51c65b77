package dev.millrace.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.Dataset;
import dev.millrace.csv.Csv;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.operator.IndexedPlan;
import dev.millrace.operator.Step;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.paths.PathNames;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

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
/// The classes are the sorted sub-folders, searched to any depth; a flat folder has none. A folder
/// such as `val` takes the numbers of the `train` beside it. Folders that are the parts of a data
/// set, or images and their masks, are refused as classes.
///
/// Files with an image's extension, in any letter case, are images, and so are those with none that
/// start as one does. A warning counts and names the others. A table that describes the images,
/// such as `metadata.jsonl`, adds its [#columns] to the rows. To take the classes from a table, see
/// [#withLabels(String, String)].
public final class ImageFolder {
  /// A row's encoded image.
  public static final Feature<BytesTensor> IMAGE = Feature.bytes("image");

  /// A row's index in [#classes]. Rows of a flat folder have none.
  public static final Feature<LongTensor> LABEL = Feature.int64("label");

  private static final System.Logger LOG = System.getLogger("dev.millrace");

  /// Each file's class, which is empty for one that is in no sub-folder.
  private final SequencedMap<DataFile, String> files;

  private final List<String> classes;
  private final Map<String, LongTensor> labels = new HashMap<>();

  private final ImageMetadata metadata;

  /// Why the sub-folders cannot label the images, or null if they can.
  private final @Nullable DataException doubt;

  /// Empty unless a table gives labels or columns. Then a cache or a checkpoint must notice when
  /// one changes.
  private final String tableHash;

  private ImageFolder(
      SequencedMap<DataFile, String> files,
      List<String> classes,
      ImageMetadata metadata,
      @Nullable DataException doubt,
      String tableHash) {
    this.metadata = metadata;
    this.doubt = doubt;
    this.tableHash = tableHash;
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
    ImageListing listing = ImageListing.of(folders);
    String place = folders.stream().map(DataFile::path).collect(joining(", "));
    if (listing.images().isEmpty()) {
      throw new StorageException(
          place,
          "no file here is named as an image (jpg, png, gif, bmp, webp, tiff or pnm); there are "
              + ImageListing.byExtension(listing.others()),
          null);
    }
    ImageMetadata metadata = ImageMetadata.find(folders, listing);
    List<DataFile> others =
        listing.others().stream().filter(file -> !metadata.tables().contains(file)).toList();
    if (!others.isEmpty()) {
      LOG.log(
          System.Logger.Level.WARNING,
          "passed over "
              + others.size()
              + " file(s) that are not named as images ("
              + ImageListing.byExtension(others)
              + "): "
              + PathNames.some(others));
    }
    boolean tableLabels =
        metadata.has(LABEL.name())
            || (!metadata.tables().isEmpty() && listing.classes().size() < 2);
    return new ImageFolder(
        listing.images(),
        tableLabels ? List.of() : TrainingSibling.classesFor(folders.getFirst(), listing.classes()),
        metadata,
        listing
            .doubt()
            .map(problem -> new DataException(problem, Origin.ofFile(place), null, null))
            .orElse(null),
        metadata.hash(listing.images().keySet()));
  }

  /// Returns whether a file's name ends as an image's does.
  public static boolean hasImageName(DataFile file) {
    return ImageListing.hasImageName(file);
  }

  /// Returns the names of the classes, in the order of their labels.
  ///
  /// @throws DataException if the sub-folders are no classes, as `train` and `val` are not
  public List<String> classes() {
    if (doubt != null) {
      throw doubt;
    }
    return classes;
  }

  /// Returns the columns that a table in or beside the folder gives each image. One called `label`
  /// takes the place of the classes.
  public List<Feature<?>> columns() {
    return metadata.columns();
  }

  /// Returns whether some image has no value in one of the [#columns].
  public boolean lacksSome(String column) {
    return files.keySet().stream()
        .anyMatch(file -> metadata.rows().getOrDefault(file, Row.empty()).find(column).isEmpty());
  }

  /// Returns the class of one of [#files], or empty if it is in no sub-folder.
  public Optional<String> classOf(DataFile file) {
    return Optional.ofNullable(files.get(file)).filter(name -> !name.isEmpty());
  }

  /// Returns the row of one of [#files] without its image, which is not read.
  public Row describe(DataFile file) {
    Row row = metadata.rows().getOrDefault(file, Row.empty());
    return label(file).map(label -> row.with(LABEL, label)).orElse(row);
  }

  /// Returns some of these images. The classes keep their numbers.
  public ImageFolder keeping(Predicate<DataFile> kept) {
    var some = new LinkedHashMap<>(files);
    some.keySet().removeIf(kept.negate());
    return new ImageFolder(some, classes, metadata, doubt, tableHash);
  }

  /// Returns these images labelled by `names`, so that a validation folder that lacks a class still
  /// agrees with the training one. The rows have no other [#columns].
  ///
  /// @throws DataException if an image is in a folder that is not among them
  public ImageFolder withClasses(List<String> names) {
    var relabelled =
        new ImageFolder(
            files, names, ImageMetadata.NONE, null, metadata.tables().isEmpty() ? tableHash : "");
    files.keySet().forEach(relabelled::label);
    return relabelled;
  }

  /// Returns these images labelled by a CSV table, as Kaggle ships them, in place of their folders.
  ///
  /// ```java
  /// var dogs = ImageFolder.of("dogs/train").withLabels("dogs/labels.csv", "breed");
  /// ```
  ///
  /// The column that holds the images' names, stems or paths is found by its values. The classes
  /// are the labels as text, sorted by value if all are numbers. Images with no row are left out. A
  /// warning counts and names them, and so it does rows with no image.
  ///
  /// @throws DataException if no column names the images, or an image has no label or two
  public ImageFolder withLabels(String table, String label) {
    return withLabels(Csv.reader().allText().read(table), label);
  }

  /// Like [#withLabels(String, String)], but with the labels in one of [#columns].
  public ImageFolder withLabels(String column) {
    if (!metadata.has(column)) {
      throw new DataException(
          "no table gives these images a column '"
              + column
              + "'; there are "
              + columns().stream().map(Feature::name).toList());
    }
    var ofFiles = new HashMap<DataFile, String>();
    metadata
        .rows()
        .forEach((file, row) ->
            ofFiles.put(file, LabelTable.requireLabel(file.path(), LabelTable.text(row, column))));
    return labelled(ofFiles);
  }

  /// Like [#withLabels(String, String)], but for rows that you have read, or filtered, yourself.
  public ImageFolder withLabels(Dataset<Row> table, String label) {
    var matcher = new LabelTable(List.copyOf(files.keySet()));
    return labelled(matcher.labels(table, matcher.fileColumn(table, label), label));
  }

  /// Like [#withLabels(Dataset, String)], but also says which column names the images.
  public ImageFolder withLabels(Dataset<Row> table, String fileColumn, String label) {
    return labelled(new LabelTable(List.copyOf(files.keySet())).labels(table, fileColumn, label));
  }

  private ImageFolder labelled(Map<DataFile, String> ofFiles) {
    var kept = new LinkedHashMap<DataFile, String>();
    files.keySet().stream()
        .filter(ofFiles::containsKey)
        .forEach(file -> kept.put(file, ofFiles.get(file)));
    List<DataFile> others =
        files.keySet().stream().filter(file -> !kept.containsKey(file)).toList();
    if (!others.isEmpty()) {
      LOG.log(
          System.Logger.Level.WARNING,
          "left out "
              + others.size()
              + " image(s) that the table of labels has no row for: "
              + PathNames.some(others));
    }
    List<String> names = ImageListing.classesIn(kept);
    boolean numbers = names.stream().allMatch(name -> name.matches("-?\\d+(\\.\\d+)?"));
    return new ImageFolder(
        kept,
        numbers ? names.stream().sorted(Comparator.comparing(BigDecimal::new)).toList() : names,
        ImageMetadata.NONE,
        null,
        UUID.nameUUIDFromBytes(String.join("\n", kept.values()).getBytes(UTF_8)).toString());
  }

  /// Returns the files, sorted within each folder. Split or shuffle these, and then map [#reader].
  public Dataset<DataFile> files() {
    return Datasets.of(IndexedPlan.ofFiles(List.copyOf(files.keySet())));
  }

  /// Returns the pure step that reads one of [#files] as a row of [#IMAGE], [#LABEL] and
  /// [#columns].
  public Function<DataFile, Row> reader() {
    var _ = classes();
    return new Reader();
  }

  private final class Reader implements Step<DataFile, Row> {
    @Override
    public Row apply(DataFile file) {
      Optional<LongTensor> label = label(file);
      var image = (BytesTensor) DType.BYTES.wrap(new byte[][] {file.read()}, Shape.of());
      Row row = metadata.rows().getOrDefault(file, Row.empty()).with(IMAGE, image);
      return label.isEmpty() ? row : row.with(LABEL, label.get());
    }

    @Override
    public String id() {
      return "read image of " + classes.size() + " classes";
    }

    @Override
    public String fingerprint() {
      return classes + tableHash;
    }

    @Override
    public boolean mayBlock() {
      return true;
    }

    /// More files count as images, and the classes may be those of the training folder.
    @Override
    public boolean isRevised() {
      return true;
    }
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
