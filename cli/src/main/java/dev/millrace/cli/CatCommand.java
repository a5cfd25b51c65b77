package dev.millrace.cli;

import static dev.millrace.Parallelism.AUTOTUNE;

import dev.millrace.Dataset;
import dev.millrace.Pure;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.cli.data.UsageException;
import dev.millrace.cli.output.Json;
import dev.millrace.cli.output.Terminal;
import dev.millrace.error.DataException;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.ImageStep;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.SequenceExample;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// `millrace cat`.
@Command(
    name = "cat",
    description = "Prints one JSON object for each record.",
    footer = "%nExample: millrace cat 'data/*.tfrecord' --limit 3")
final class CatCommand extends DataCommand {
  @Option(names = "--limit", paramLabel = "N", description = "Stop after this many records.")
  private long limit = Long.MAX_VALUE;

  @Option(names = "--text", description = "Print every CSV cell as it is typed.")
  private boolean text;

  @Option(names = "--raw", description = "Print each TFRecord payload or image as base64.")
  private boolean raw;

  @Mixin private Skipping skipping = new Skipping();

  @Override
  void check() {
    UsageException.atLeast(0, limit, "--limit");
    skipping.check();
  }

  @Override
  int run(Data data, Terminal terminal) {
    if (data.format() == Format.CSV ? raw : text) {
      throw new UsageException(
          (raw && !text ? "--raw" : "--text") + " does not apply to " + data.format());
    }
    Dataset<byte[]> lines =
        switch (data.format()) {
          case TFRECORD ->
              (raw ? data.storedRecords() : data.records())
                  .map(Pure.of(record -> Json.line(raw ? Json.base64(record) : message(record))));
          case CSV ->
              (text ? options.csvLayout().allText() : data.csv())
                  .read(data.files())
                  .map(Pure.of(Json::line));
          case IMAGES -> images(data.images());
        };
    skipping.apply(lines, terminal).take(limit).forEach(terminal::result);
    terminal.flush();
    skipping.report(terminal);
    return 0;
  }

  private static Object message(byte[] record) {
    SequenceExample example;
    try {
      example = SequenceExample.parse(record);
    } catch (DataException e) {
      throw new DataException(e.problem() + "; --raw prints any payload", null, null, e);
    }
    if (!example.isSequence()) {
      return example.context();
    }
    var lists = new LinkedHashMap<String, Object>();
    example.listNames().forEach(name -> lists.put(name, example.steps(name)));
    return new TreeMap<>(Map.of("context", example.context(), "feature_lists", lists));
  }

  private Dataset<byte[]> images(ImageFolder folder) {
    Function<DataFile, Row> reader = folder.reader();
    ImageStep decoder = options.decoder("image").ownChannels();
    return folder
        .files()
        .map(
            file -> {
              if (raw) {
                return Json.line(Json.base64(file.read()));
              }
              Row row = decoder.apply(reader.apply(file));
              var object = new LinkedHashMap<String, Object>(Map.of("file", file.path()));
              row.find(ImageFolder.LABEL)
                  .ifPresent(label -> {
                    object.put("class", folder.classes().get((int) label.get()));
                    object.put("label", label);
                  });
              object.put(
                  "shape", Arrays.stream(row.get("image").shape().toArray()).boxed().toList());
              return Json.line(object);
            },
            AUTOTUNE);
  }
}
