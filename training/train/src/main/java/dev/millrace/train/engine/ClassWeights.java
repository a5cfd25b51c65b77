package dev.millrace.train.engine;

import dev.millrace.columns.Raw;
import dev.millrace.tensor.FloatTensor;
import java.util.Map;

/// Gives each example the weight of its class.
public final class ClassWeights {
  private ClassWeights() {}

  /// Returns each row's weight: that of its label in `ofClasses`, or else 1.
  public static FloatTensor of(FloatTensor labels, Map<Integer, Double> ofClasses) {
    int rows = labels.shape().dim(0);
    if (!ofClasses.isEmpty() && labels.size() != rows) {
      throw new IllegalArgumentException(
          "class weights need one label for each example, but the labels are "
              + labels.shape().tail());
    }
    float[] classes = (float[]) Raw.data(labels);
    var weights = new float[rows];
    for (int i = 0; i < rows; i++) {
      weights[i] = ofClasses.getOrDefault(Math.round(classes[i]), 1.0).floatValue();
    }
    return FloatTensor.wrap(weights);
  }
}
