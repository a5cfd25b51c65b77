package dev.millrace.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.Dataset;
import dev.millrace.bridge.Datasets;
import dev.millrace.columns.Raw;
import dev.millrace.csv.Csv;
import dev.millrace.engine.plan.Plan;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.operator.IndexedPlan;
import dev.millrace.operator.Step;
import dev.millrace.paths.PathNames;
import dev.millrace.paths.SplitWords;
import dev.millrace.release.FirstRelease;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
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
/// The classes are the sorted sub-folders, searched to any depth; a flat folder has none. Files
/// ending in jpg, jpeg, jfif, png, gif, bmp, webp, tif, tiff, pbm, pgm, ppm, pnm or pam, in any
/// letter case, are images. A warning counts and names the others. For labels that are kept in a
/// table, see [#withLabels(String, String)].
public final class ImageFolder {
  /// A row's encoded image.
  public static final Feature<BytesTensor> IMAGE = Feature.bytes("image");

  /// A row's index in [#classes]. Rows of a flat folder have none.
  public static final Feature<LongTensor> LABEL = Feature.int64("label");

  private static final Pattern EXTENSION =
      Pattern.compile("(?i)\\.(jpe?g|jpe|jfif|png|gif|bmp|webp|tiff?|p[bgpna]m)$");
  private static final Pattern EXTENSION_IN_FIRST_RELEASE =
      Pattern.compile("(?i)\\.(jpe?g|jpe|jfif|png|gif|bmp|webp)$");
  private static final System.Logger LOG = System.getLogger("dev.millrace");

  /// Each file's class, which is empty for one that is in no sub-folder.
  private final SequencedMap<DataFile, String> files;

  private final List<String> classes;
  private final Map<String, LongTensor> labels = new HashMap<>();

  /// What release 0.1.0 found here, if that is other than this. Its checkpoints go on with those
  /// files.
  private final @Nullable ImageFolder inFirstRelease;

  /// Empty unless a table gives the labels. Then a cache or a checkpoint must notice when one
  /// changes.
  private final String tableHash;

  private ImageFolder(
      SequencedMap<DataFile, String> files,
      List<String> classes,
      @Nullable ImageFolder inFirstRelease) {
    this(files, classes, inFirstRelease, "");
  }

  private ImageFolder(
      SequencedMap<DataFile, String> files,
      List<String> classes,
      @Nullable ImageFolder inFirstRelease,
      String tableHash) {
    this.tableHash = tableHash;
    this.inFirstRelease = inFirstRelease;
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
    var listings = new LinkedHashMap<DataFile, List<DataFile>>();
    folders.forEach(folder -> listings.put(folder, folder.list()));
    SequencedMap<DataFile, String> old = classify(listings, EXTENSION_IN_FIRST_RELEASE);
    SequencedMap<DataFile, String> files =
        FirstRelease.isAsked() ? old : classify(listings, EXTENSION);
    List<DataFile> others =
        listings.values().stream()
            .flatMap(List::stream)
            .filter(file -> !files.containsKey(file))
            .toList();
    if (files.isEmpty()) {
      throw new StorageException(
          folders.stream().map(DataFile::path).collect(joining(", ")),
          "no file here is named as an image (jpg, png, gif, bmp, webp, tiff or pnm); there are "
              + byExtension(others),
          null);
    }
    if (!others.isEmpty()) {
      LOG.log(
          System.Logger.Level.WARNING,
          "passed over "
              + others.size()
              + " file(s) that are not named as images ("
              + byExtension(others)
              + "): "
              + PathNames.some(others));
    }
    var found =
        new ImageFolder(
            files,
            namesIn(files),
            old.isEmpty() || old.size() == files.size()
                ? null
                : new ImageFolder(old, namesIn(old), null));
    if (SplitWords.areSplits(found.classes)) {
      LOG.log(
          System.Logger.Level.WARNING,
          "the folders "
              + found.classes
              + " are taken for classes, but look like the parts of a data set; read each by itself");
    }
    return found;
  }

  private static List<String> namesIn(Map<DataFile, String> files) {
    return files.values().stream().filter(name -> !name.isEmpty()).distinct().sorted().toList();
  }

  /// Counts files by the ends of their names, as in `40 .heic, 1 .txt`.
  private static String byExtension(List<DataFile> files) {
    return PathNames.some(
        files.stream()
            .collect(
                Collectors.groupingBy(
                    file ->
                        file.name().contains(".")
                            ? file.name()
                                .substring(file.name().lastIndexOf('.'))
                                .toLowerCase(Locale.ROOT)
                            : "with no extension",
                    TreeMap::new,
                    Collectors.counting()))
            .entrySet()
            .stream()
            .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
            .map(kind -> kind.getValue() + " " + kind.getKey())
            .toList());
  }

  /// Returns the images among the listed files, each with its sub-folder.
  private static SequencedMap<DataFile, String> classify(
      Map<DataFile, List<DataFile>> listings, Pattern extension) {
    var files = new LinkedHashMap<DataFile, String>();
    var loose = new ArrayList<DataFile>();
    for (Map.Entry<DataFile, List<DataFile>> listing : listings.entrySet()) {
      DataFile folder = listing.getKey();
      List<DataFile> all = listing.getValue();
      String root = folder.resolve("").path();
      List<DataFile> images =
          all.stream()
              .filter(file -> extension.matcher(file.name()).find() || file.equals(folder))
              .toList();
      if (all.getFirst().path().startsWith(root)) {
        images.forEach(file -> files.put(file, subFolder(file, root)));
      } else {
        loose.addAll(images);
      }
    }
    String shared =
        loose.stream()
            .map(file -> PathNames.folderOf(file.path()))
            .reduce(PathNames::sharedFolder)
            .orElse("");
    loose.forEach(file -> files.putIfAbsent(file, subFolder(file, shared)));
    return files;
  }

  /// Returns whether a file's name ends as an image's does.
  public static boolean hasImageName(DataFile file) {
    return (FirstRelease.isAsked() ? EXTENSION_IN_FIRST_RELEASE : EXTENSION)
        .matcher(file.name())
        .find();
  }

  private static String subFolder(DataFile file, String root) {
    return file.path()
        .substring(root.length(), Math.max(root.length(), file.path().indexOf('/', root.length())));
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
    ImageFolder old =
        inFirstRelease == null
            ? null
            : new ImageFolder(
                inFirstRelease.files, names.equals(classes) ? inFirstRelease.classes : names, null);
    var relabelled = new ImageFolder(files, names, old, tableHash);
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
    List<String> names = namesIn(kept);
    boolean numbers = names.stream().allMatch(name -> name.matches("-?\\d+(\\.\\d+)?"));
    return new ImageFolder(
        kept,
        numbers ? names.stream().sorted(Comparator.comparing(BigDecimal::new)).toList() : names,
        null,
        UUID.nameUUIDFromBytes(String.join("\n", kept.values()).getBytes(UTF_8)).toString());
  }

  /// Returns the files, sorted within each folder. Split or shuffle these, and then map [#reader].
  public Dataset<DataFile> files() {
    return Datasets.of(filesPlan());
  }

  private Plan<DataFile> filesPlan() {
    return IndexedPlan.ofFiles(
        List.copyOf(files.keySet()), inFirstRelease == null ? null : inFirstRelease.filesPlan());
  }

  /// Returns the pure step that reads one of [#files] as a row of [#IMAGE] and [#LABEL].
  public Function<DataFile, Row> reader() {
    return new Reader();
  }

  private final class Reader implements Step<DataFile, Row> {
    @Override
    public Row apply(DataFile file) {
      Optional<LongTensor> label = label(file);
      var image = (BytesTensor) Raw.wrap(DType.BYTES, new byte[][] {file.read()}, Shape.of());
      return label.isEmpty() ? Row.of(IMAGE, image) : Row.of(IMAGE, image, LABEL, label.get());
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

    @Override
    public Step<DataFile, Row> asFirstRelease() {
      return inFirstRelease == null ? this : inFirstRelease.new Reader();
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
