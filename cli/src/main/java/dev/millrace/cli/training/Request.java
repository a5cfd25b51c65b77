package dev.millrace.cli.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.cli.data.ImageSize;
import dev.millrace.storage.DataFile;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What `train` is asked to do.
public record Request(
    Data data,
    Optional<Data> heldOut,
    Problem.Choices choices,
    ModelChoice model,
    int batchSize,
    long seed,
    int epochs,
    long steps,
    @Nullable Long checkpointEvery) {
  public Request {
    if (heldOut.isPresent() && heldOut.get().format() != data.format()) {
      throw heldOut
          .get()
          .failure(
              "the validation data is "
                  + heldOut.get().format()
                  + ", but the training data is "
                  + data.format());
    }
  }

  /// Returns a hash of the data, and of all options but the run's length. It is stored in
  /// `run.json`, so a new option may enter it only when that is set.
  String identity() {
    ImageSize size = choices.imageSize();
    var parts =
        new ArrayList<Object>(
            Arrays.asList(
                choices.label(),
                choices.task().name(),
                choices.excluded(),
                size == null ? null : size.height() + "x" + size.width(),
                model.identity(),
                batchSize,
                seed));
    for (Data each : Stream.concat(Stream.of(data), heldOut.stream()).toList()) {
      parts.add(each.options());
      for (DataFile file : each.files()) {
        parts.add(
            List.of(
                each.format() == Format.IMAGES ? file.folderName() : "",
                file.name(),
                file.stat().version()));
        if (each.labelColumn() != null) {
          parts.add(each.images().classOf(file));
        } else if (each.format() != Format.IMAGES
            && !each.options().isFirstRelease()
            && !file.partitions().isEmpty()) {
          parts.add(file.partitions());
        }
      }
    }
    return UUID.nameUUIDFromBytes(parts.toString().getBytes(UTF_8)).toString();
  }
}
