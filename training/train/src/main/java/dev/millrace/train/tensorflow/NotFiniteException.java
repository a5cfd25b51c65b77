package dev.millrace.train.tensorflow;

/// A step's loss or gradient is NaN or infinite, so the step was not applied. Every worker finds
/// that in the same step.
public final class NotFiniteException extends RuntimeException {
  private static final long serialVersionUID = 1;

  // The messages with which the step's graph refuses.
  public static final String LOSS = "millrace_loss_not_finite";
  public static final String GRADIENT = "millrace_gradient_not_finite";

  private NotFiniteException(String what) {
    super(what);
  }

  public static NotFiniteException ofLoss(boolean nan) {
    return new NotFiniteException("the loss is " + (nan ? "NaN" : "Infinity"));
  }

  public static NotFiniteException ofGradient() {
    return new NotFiniteException("a gradient is not finite");
  }

  /// Throws one if TensorFlow's message is such a refusal.
  static void throwIfIn(String message) {
    if (message.contains(LOSS) || message.contains(GRADIENT)) {
      throw message.contains(LOSS) ? ofLoss(message.contains("NaN")) : ofGradient();
    }
  }
}
