package dev.millrace.image.transform;

import org.jspecify.annotations.Nullable;

/// Finds the Vector API, which a JVM has only when it is asked to.
final class Simd {
  private static final String MODULE = "jdk.incubator.vector";

  /// The SIMD kernels, or null if the scalar ones must do.
  static final RowKernel.@Nullable Maker KERNELS = find();

  private Simd() {}

  private static RowKernel.@Nullable Maker find() {
    try {
      ModuleLayer.boot().findModule(MODULE).ifPresent(Simd.class.getModule()::addReads);
      return VectorRows.maker();
    } catch (LinkageError e) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.TRACE,
              "images are resized without SIMD; add the module " + MODULE,
              e);
      return null;
    }
  }
}
