package dev.millrace.train;

import java.util.Locale;

/// What is measured beside the loss, as scikit-learn defines it. Every example counts alike,
/// whatever its weight.
///
/// Of two classes, the last is the positive one. Of more, the areas, the precision, the recall and
/// F1 are means over the classes. All but the accuracy are known only at the end of an epoch.
public enum Metric {
  /// The share of examples whose likeliest class is their label.
  ACCURACY,
  /// The area under the ROC curve.
  AUC,
  /// The area under the precision-recall curve, as average precision.
  PR_AUC,
  /// The share of a class's predictions that are right.
  PRECISION,
  /// The share of a class's examples that are found.
  RECALL,
  /// The harmonic mean of the precision and the recall.
  F1,
  /// The share of examples whose label is one of their 3 likeliest classes.
  TOP_3_ACCURACY,
  /// The same, of 5 classes.
  TOP_5_ACCURACY,
  /// The same, of 10 classes.
  TOP_10_ACCURACY,
  /// The mean absolute error.
  MAE,
  /// The root of the mean squared error.
  RMSE,
  /// The share of the labels' variance that the model explains.
  R2;

  /// Returns its name in [Score#metrics], in JSON and in TensorBoard, such as `pr_auc`.
  public String key() {
    return name().toLowerCase(Locale.ROOT);
  }

  boolean isForAmounts() {
    return this == MAE || this == RMSE || this == R2;
  }
}
