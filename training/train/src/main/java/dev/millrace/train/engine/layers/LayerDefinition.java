package dev.millrace.train.engine.layers;

import java.util.function.BiFunction;

/// One layer.
///
/// @param id names the layer and its arguments. Checkpoints store it, so it must never change once
///   it has been released.
/// @param ops adds the layer's ops to a forward pass
public record LayerDefinition(String id, BiFunction<ForwardPass, LayerValues, LayerValues> ops) {
  public LayerValues build(ForwardPass forward, LayerValues in) {
    try {
      return ops.apply(forward, in);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          id + " cannot take examples of shape " + in.shape() + ": " + e.getMessage(), e);
    }
  }
}
