package dev.millrace.train.engine.keras;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.stored.Fingerprint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.train.cluster.Placement;
import dev.millrace.train.engine.Engine;
import dev.millrace.train.engine.Labelling;
import dev.millrace.train.engine.ModelDefinition;
import dev.millrace.train.storage.SavedModelFolder;
import java.util.List;

/// A folder that `millrace_keras.py` wrote.
///
/// @param id holds a hash of the graph and of the variables' checksums, since the learning rate is
///   one of the variables
public record KerasModel(DataFile folder, String id) implements ModelDefinition {
  public static KerasModel of(DataFile folder) {
    byte[] graph = folder.resolve(SavedModelFolder.GRAPH).read();
    if (!new String(graph, ISO_8859_1).contains(KerasSignatures.GRADIENTS)) {
      throw new StorageException(
          folder.path(),
          "this SavedModel cannot be trained; export the Keras model with millrace_keras.export",
          null);
    }
    return new KerasModel(
        folder,
        "the Keras model "
            + Fingerprint.ofElements(
                    List.of(graph, folder.resolve("variables/variables.index").read()))
                .orElseThrow());
  }

  @Override
  public Engine start(Batch<Row> sample, Labelling labelling, long seed, Placement placement) {
    return new KerasEngine(folder, labelling, seed, placement);
  }

  @Override
  public boolean takesAnyLength(String feature) {
    return true;
  }

  @Override
  public String toString() {
    return "the Keras model in " + folder;
  }
}
