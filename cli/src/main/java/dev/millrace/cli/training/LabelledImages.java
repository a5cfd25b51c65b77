package dev.millrace.cli.training;

import dev.millrace.Pure;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Summary;
import dev.millrace.cli.output.Terminal;
import dev.millrace.error.DataException;
import dev.millrace.image.ImageFolder;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/// Infers the problem in images whose labels are in a table.
record LabelledImages(Data data, String label, Problem.Choices choices, Terminal terminal) {
  /// Returns a table in or beside the images' folder that may hold their labels.
  static Optional<DataFile> tableBeside(Data data) {
    DataFile folder = DataFile.of(data.paths().getFirst().replaceFirst("(?<=.)/+$", ""));
    Stream<DataFile> beside =
        Stream.of("labels.csv", folder.name() + ".csv", folder.name() + "_labels.csv")
            .map(folder::sibling)
            .filter(DataFile::isFile);
    return Stream.concat(folder.walk().stream(), beside)
        .filter(file ->
            file.name().matches("(?i).*\\.[ct]sv")
                && !file.name().matches("(?i).*(submission|test).*"))
        .min(Comparator.comparing(file -> !file.name().matches("(?i).*(label|train).*")));
  }

  Problem infer() {
    List<String> texts = data.images().classes();
    DType type =
        texts.stream().allMatch(text -> text.matches("-?(0|[1-9]\\d{0,17})"))
            ? DType.INT64
            : texts.stream()
                    .allMatch(text -> text.matches("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d{1,2})?"))
                ? DType.FLOAT64
                : DType.BYTES;
    Summary summary = Summary.of(label, data.files().stream().map(file -> value(data, file, type)));
    Target target = Target.of(data, summary, choices.task(), true, terminal);
    return Problem.ofImages(
        data,
        choices,
        target,
        "table",
        (other, shuffle, shape) -> {
          Function<Row, FloatTensor> encoder = target.encoder();
          return (shuffle == Shuffle.NONE
                  ? other.images().files()
                  : other.images().files().globalShuffle())
              .map(
                  Pure.of(file ->
                      Row.of(ImageFolder.IMAGE, BytesTensor.scalar(file.read()))
                          .with(
                              label,
                              encoder.apply(Row.empty().with(label, value(other, file, type))))))
              .map(Problem.decoder(other, "image", shape));
        });
  }

  private Tensor value(Data from, DataFile file, DType type) {
    String text = from.images().classOf(file).orElseThrow();
    try {
      return type == DType.INT64
          ? LongTensor.scalar(Long.parseLong(text))
          : type == DType.FLOAT64
              ? DoubleTensor.scalar(Double.parseDouble(text))
              : BytesTensor.scalar(text);
    } catch (NumberFormatException _) {
      throw new DataException(
          "the label '" + label + "' is '" + text + "', and the training data's are " + type);
    }
  }
}
