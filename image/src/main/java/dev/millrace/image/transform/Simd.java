package dev.millrace.image.transform;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Finds the Vector API, which a JVM has only when it is asked to.
final class Simd {
  private static final String MODULE = "jdk.incubator.vector";

  /// The SIMD kernels, or null if the scalar ones must do.
  static final RowKernel.@Nullable Maker KERNELS = find();

  private Simd() {}

  private static RowKernel.@Nullable Maker find() {
    try {
      Optional<Module> present = ModuleLayer.boot().findModule(MODULE);
      Simd.class.getModule().addReads(present.isPresent() ? present.get() : load());
      return VectorRows.maker();
    } catch (ReflectiveOperationException | LinkageError e) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.TRACE,
              "images are resized without SIMD; add the module " + MODULE,
              e);
      return null;
    }
  }

  /// `--add-modules` prints a warning at every start. Loading the module late does not, but needs
  /// the export that the launcher's flags give.
  private static Module load() throws ReflectiveOperationException {
    return (Module)
        Class.forName("jdk.internal.module.Modules")
            .getMethod("loadModule", String.class)
            .invoke(null, MODULE);
  }
}
