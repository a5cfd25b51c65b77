package dev.millrace.train;

import dev.millrace.error.StorageException;
import dev.millrace.tensor.FloatTensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Session;
import org.tensorflow.SessionFunction;
import org.tensorflow.Signature;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/// Writes a SavedModel that holds the forward pass alone.
final class Export {
  private Export() {}

  static void write(Model model, Inputs inputs, List<FloatTensor> weights, Path folder) {
    Path target = folder.toAbsolutePath().normalize();
    Path stage = target.resolveSibling(".millrace-" + UUID.randomUUID() + ".export");
    try {
      refuseOtherFiles(target);
      Files.createDirectories(stage);
      try {
        save(model, inputs, weights, stage.resolve("new"));
        if (Files.exists(target)) {
          Files.move(target, stage.resolve("old"));
        }
        Files.move(stage.resolve("new"), target, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        if (!Files.exists(target) && Files.exists(stage.resolve("old"))) {
          Files.move(stage.resolve("old"), target);
        }
        delete(stage);
      }
    } catch (IOException e) {
      throw StorageException.of(folder.toString(), "export", e);
    } catch (org.tensorflow.exceptions.TensorFlowException e) {
      throw new StorageException(folder.toString(), "cannot export: " + e.getMessage(), e);
    }
  }

  private static void refuseOtherFiles(Path target) throws IOException {
    if (Files.exists(target)) {
      try (Stream<Path> entries = Files.list(target)) {
        if (!entries.allMatch(
            entry ->
                Set.of("saved_model.pb", "variables", "fingerprint.pb")
                    .contains(entry.getFileName().toString()))) {
          throw new IOException(
              "the folder holds other files than a SavedModel's, which replacing it would lose");
        }
      }
    }
  }

  private static void save(Model model, Inputs inputs, List<FloatTensor> weights, Path folder)
      throws IOException {
    try (var graph = new Graph()) {
      Ops tf = Ops.create(graph);
      var builder = new Builder(tf, null);
      Inputs.Forward forward = inputs.build(builder, model.stack);
      Signature.Builder signature =
          Signature.builder().key(Signature.DEFAULT_KEY).methodName("tensorflow/serving/predict");
      for (int i = 0; i < inputs.encodings().size(); i++) {
        signature.input(inputs.encodings().get(i).feature, forward.placeholders().get(i));
      }
      signature.output("output", tf.identity(forward.output().values(tf)));
      try (var session = new Session(graph);
          var feeds = new Feeds(session)) {
        var assigns = new ArrayList<String>();
        for (Builder.Weight weight : builder.weights) {
          Operand<TFloat32> value = tf.placeholder(TFloat32.class);
          feeds.whole(Feeds.nameOf(value), weights.get(assigns.size()));
          assigns.add(tf.assign(weight.variable(), value).op().name());
        }
        feeds.run(List.of(), assigns);
        SavedModelBundle.exporter(folder.toString())
            .withFunction(SessionFunction.create(signature.build(), session))
            .export();
      }
    }
  }

  private static void delete(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path path : all.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }
}
