package dev.millrace.python;

import dev.millrace.Dataset;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/// The global batches that one loader serves.
///
/// @param length counts the batches of an epoch, or gives -1 if they have no known end
/// @param classes the names of an image folder's classes
/// @param marksGaps whether the least integer stands for a missing value
/// @param flags the columns of booleans that travel as integers, so that a gap can be marked
record Pipeline(
    Dataset<Batch<Row>> batches,
    LongSupplier length,
    List<String> classes,
    boolean marksGaps,
    List<String> flags) {
  static Pipeline of(Message options) {
    return options.has("class") ? ofJava(options) : new LoadedPipeline(options).build();
  }

  /// Calls the one public static method of the user's class that returns a dataset.
  @SuppressWarnings("unchecked") // The elements are checked as they are sent.
  private static Pipeline ofJava(Message options) {
    String name = options.text("class");
    try {
      List<Method> methods =
          Stream.of(Class.forName(name).getMethods())
              .filter(method ->
                  Modifier.isStatic(method.getModifiers())
                      && method.getReturnType() == Dataset.class
                      && (method.getParameterCount() == 0
                          || Arrays.equals(
                              method.getParameterTypes(), new Class<?>[] {String[].class})))
              .toList();
      if (methods.size() != 1) {
        throw new IllegalArgumentException(
            name
                + " needs one method such as: public static Dataset<Batch<Row>> batches(String[] args); it has "
                + methods.size());
      }
      Method method = methods.getFirst();
      method.setAccessible(true);
      var batches =
          (Dataset<Batch<Row>>)
              Objects.requireNonNull(
                  method.getParameterCount() == 0
                      ? method.invoke(null)
                      : method.invoke(
                          null,
                          (Object) options.list("args", String.class).toArray(String[]::new)));
      return new Pipeline(
          batches, () -> batches.cardinality().count().orElse(-1), List.of(), false, List.of());
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof RuntimeException cause
          ? cause
          : new IllegalStateException(name + " failed: " + e.getCause(), e);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("there is no class " + name + " in class_path", e);
    }
  }
}
