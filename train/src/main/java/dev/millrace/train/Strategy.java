package dev.millrace.train;

import java.util.List;
import java.util.stream.IntStream;

/// Where a model trains. Datasets give global batches, which the strategy divides among its
/// replicas.
public final class Strategy {
  /// Each replica's device, or one empty name to let TensorFlow choose.
  final List<String> devices;

  private Strategy(List<String> devices) {
    this.devices = devices;
  }

  /// Trains on the one device that TensorFlow chooses.
  public static Strategy oneDevice() {
    return new Strategy(List.of(""));
  }

  static Strategy logicalCpus(int count) {
    return new Strategy(IntStream.range(0, count).mapToObj(i -> "/device:CPU:" + i).toList());
  }

  /// Returns the number of copies of the model that share each batch.
  public int replicas() {
    return devices.size();
  }

  /// Returns a trainer with fresh weights. The caller closes it.
  public Trainer trainer(Model model) {
    return new Trainer(model, this);
  }
}
