package dev.millrace.train.engine.layers;

import java.util.List;
import java.util.function.BiFunction;

/// One layer.
///
/// @param id names the layer and its arguments. Checkpoints store it, so it must never change once
///   it has been released.
/// @param ops adds the layer's ops to a forward pass
public record LayerDefinition(
    String id, BiFunction<ForwardPass, LayerValues, LayerValues> ops, Steps steps) {
  /// What a layer does with the steps of a sequence.
  public enum Steps {
    /// It depends on their number.
    FIXED,
    /// It treats each by itself, in a sequence of vectors.
    EACH_VECTOR,
    /// It treats each by itself.
    EACH,
    /// It makes a vector of each.
    EMBEDS,
    /// It marks those that are padding.
    MASKS,
    /// It pools any number of them.
    POOLS
  }

  LayerDefinition(String id, BiFunction<ForwardPass, LayerValues, LayerValues> ops) {
    this(id, ops, Steps.FIXED);
  }

  /// Returns whether a stack of layers takes sequences of any length, given as examples of `rank`.
  public static boolean takeAnySteps(List<LayerDefinition> layers, int rank) {
    boolean vectors = rank > 1;
    for (LayerDefinition layer : layers) {
      if (layer.steps == Steps.POOLS
          || layer.steps == Steps.FIXED
          || (layer.steps == Steps.EACH_VECTOR && !vectors)) {
        return layer.steps == Steps.POOLS;
      }
      vectors |= layer.steps == Steps.EMBEDS;
    }
    return false;
  }

  public LayerValues build(ForwardPass forward, LayerValues in) {
    try {
      return ops.apply(forward, in);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          id + " cannot take examples of shape " + in.shape() + ": " + e.getMessage(), e);
    }
  }
}
