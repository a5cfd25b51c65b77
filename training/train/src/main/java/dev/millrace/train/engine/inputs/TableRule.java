package dev.millrace.train.engine.inputs;

import java.util.List;

/// How embedding tables learn. Each row follows Adagrad on the summed loss, so a rare token moves
/// little. Rows start at zero, and are drawn back to it as in ridge regression.
///
/// @param outputs how many numbers of a row go straight to the model's outputs: all, or none
/// @param rate the learning rate of the numbers for the first layer
/// @param directRate that of the numbers for the outputs
/// @param gradientScale brings the loss to about the size of a cross-entropy
/// @param penalty the pull towards zero for each example that training meets
public record TableRule(
    int outputs, float rate, float directRate, float gradientScale, double penalty) {
  public static final TableRule NONE = new TableRule(0, 0, 0, 1, 0);

  /// Identifies the rule. Checkpoints store this text, so it must never change.
  public String id() {
    return equals(NONE)
        ? ""
        : ", tables " + List.of(outputs, rate, directRate, gradientScale, penalty);
  }
}
