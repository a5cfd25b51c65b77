package dev.millrace.train;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.stored.Fingerprint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import java.util.List;

/// A folder that `millrace_keras.py` wrote.
///
/// @param identity a hash of its graph, and of its variables' checksums: the learning rate is one
record KerasExport(DataFile folder, String identity) implements Model.Definition {
  static KerasExport of(DataFile folder) {
    byte[] graph = folder.resolve(Export.GRAPH).read();
    if (!new String(graph, ISO_8859_1).contains(KerasReplicas.GRADIENTS)) {
      throw new StorageException(
          folder.path(),
          "this SavedModel cannot be trained; export the Keras model with millrace_keras.export",
          null);
    }
    return new KerasExport(
        folder,
        "the Keras model "
            + Fingerprint.ofElements(
                    List.of(graph, folder.resolve("variables/variables.index").read()))
                .orElseThrow());
  }

  @Override
  public Replicas start(Batch<Row> sample, String label, long seed, Strategy strategy) {
    return new KerasReplicas(folder, label, seed, strategy);
  }

  @Override
  public String toString() {
    return "the Keras model in " + folder;
  }
}
