package dev.millrace.cli.training;

import dev.millrace.Dataset;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.cli.data.ImageSample;
import dev.millrace.cli.data.ImageSize;
import dev.millrace.cli.data.Survey;
import dev.millrace.cli.data.UsageException;
import dev.millrace.cli.output.Terminal;
import dev.millrace.cli.output.TextTable;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.ImageStep;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.train.ModelInput;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// What is to be learnt from some data, as it was inferred.
///
/// @param image the shape of the image that the model reads, if it reads one
/// @param schema a table that describes the features
/// @param rows gives the model's rows from data of this kind, in some order
public record Problem(
    long examples,
    Target target,
    List<String> features,
    List<ModelInput> inputs,
    Optional<Shape> image,
    List<String> schema,
    BiFunction<Data, Shuffle, Dataset<Row>> rows) {
  /// Images of one size are kept as they are up to this side.
  private static final int LARGEST_KEPT = 256;

  private static final int DEFAULT_SIDE = 128;

  /// The user's choices.
  public record Choices(
      @Nullable String label,
      Target.Task task,
      List<String> excluded,
      @Nullable ImageSize imageSize) {}

  public static Problem infer(Data data, Choices choices, Terminal terminal) {
    if (data.format() != Format.IMAGES) {
      return new RecordProblem(data, choices, Survey.of(data, true, terminal), terminal).infer();
    }
    if (!choices.excluded.isEmpty()) {
      throw new UsageException("--exclude does not apply to image files");
    }
    String column = data.labelColumn();
    return column == null
        ? ofFolder(data, choices)
        : new LabelledImages(data, column, choices, terminal).infer();
  }

  private static Problem ofFolder(Data data, Choices choices) {
    ImageFolder folder = data.images();
    Supplier<String> byTable =
        () ->
            ". If a table holds the labels, use --labels "
                + LabelledImages.tableBeside(data)
                    .map(file -> Shell.quoted(file.path()))
                    .orElse("TABLE")
                + " --label COLUMN";
    if (choices.label != null && !choices.label.equals("label")) {
      throw data.failure(
          "there is no feature '"
              + choices.label
              + "': images are labelled by their folders, and need no --label"
              + byTable.get());
    }
    if (choices.task == Target.Task.REGRESS) {
      throw new UsageException(
          "--task regress does not apply to class folders; give the numbers with --labels");
    }
    if (folder.classes().size() < 2) {
      throw data.failure(
          "training needs a sub-folder for each of two or more classes, but the classes are "
              + folder.classes()
              + byTable.get());
    }
    var _ = folder.withClasses(folder.classes()); // Refuses an image that is in no class folder.
    return ofImages(
        data,
        choices,
        Target.classes("label", folder.classes()),
        "folder",
        (other, shuffle, shape) -> {
          ImageFolder images = other.images().withClasses(folder.classes());
          return (shuffle == Shuffle.NONE ? images.files() : images.files().globalShuffle())
              .map(images.reader())
              .map(decoder(other, "image", shape));
        });
  }

  /// Gives the model's rows from image files, with the images in a shape.
  interface ImageRows {
    Dataset<Row> read(Data data, Shuffle shuffle, Shape shape);
  }

  static Problem ofImages(
      Data data, Choices choices, Target target, String labelSource, ImageRows rows) {
    ImageSample sample = ImageSample.of(data.images(), data.options());
    Shape shape = shapeFor(sample, choices);
    var table = new TextTable("feature", "type", "shape", "use");
    table.add("image", "image", sample.toString(), useOf(shape));
    table.add(target.name(), labelSource, "[]", target.toString());
    return new Problem(
        data.files().size(),
        target,
        List.of("image"),
        List.of(ModelInput.numeric("image")),
        Optional.of(shape),
        table.lines(),
        (other, shuffle) -> rows.read(other, shuffle, shape));
  }

  static Shape shapeFor(ImageSample sample, Choices choices) {
    IntSummaryStatistics heights = sample.dimension(0);
    IntSummaryStatistics widths = sample.dimension(1);
    boolean kept =
        heights.getMin() == heights.getMax()
            && widths.getMin() == widths.getMax()
            && Math.max(heights.getMax(), widths.getMax()) <= LARGEST_KEPT;
    int side = Math.min(DEFAULT_SIDE, Math.max(heights.getMax(), widths.getMax()));
    ImageSize size =
        choices.imageSize != null
            ? choices.imageSize
            : kept ? new ImageSize(heights.getMax(), widths.getMax()) : new ImageSize(side, side);
    return Shape.of(size.height(), size.width(), sample.dimension(2).getMax());
  }

  static String useOf(Shape shape) {
    return "float32 " + shape + ", from 0 to 1";
  }

  static ImageStep decoder(Data data, String feature, Shape shape) {
    return data.options()
        .decoder(feature)
        .channels(shape.dim(2))
        .resize(shape.dim(0), shape.dim(1))
        .rescale(1 / 255.0);
  }
}
