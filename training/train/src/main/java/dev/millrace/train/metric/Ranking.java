package dev.millrace.train.metric;

import java.util.List;

/// How well one class's probability ranks its examples above the others.
///
/// @param points what is found as the threshold falls, one for each bin of probabilities that has
///   examples
public record Ranking(List<Point> points) {
  /// The examples at or above one threshold.
  public record Point(double positives, double negatives) {
    public double precision() {
      return positives / (positives + negatives);
    }
  }

  public Point total() {
    return points.isEmpty() ? new Point(0, 0) : points.getLast();
  }

  /// Returns the area under the ROC curve, or NaN if the examples are all of one kind.
  public double auc() {
    double area = 0;
    var before = new Point(0, 0);
    for (Point point : points) {
      area += (point.negatives - before.negatives) * (point.positives + before.positives) / 2;
      before = point;
    }
    return area / (before.positives * before.negatives);
  }

  /// Returns the area under the precision-recall curve, in steps, which is called average
  /// precision.
  public double averagePrecision() {
    double area = 0;
    double found = 0;
    for (Point point : points) {
      area += (point.positives - found) * point.precision();
      found = point.positives;
    }
    return area / found;
  }
}
