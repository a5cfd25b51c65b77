package dev.millrace.python;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.Dataset;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.engine.traits.Effects;
import dev.millrace.error.spelling.Reasons;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/// A pipeline that a user has written in Java.
record JavaPipeline(Dataset<Batch<Row>> dataset) implements Pipeline {
  /// Calls the one public static method of the user's class that returns a dataset.
  @SuppressWarnings("unchecked") // The elements are checked as they are sent.
  static Pipeline of(Message options) {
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
      return new JavaPipeline(batches);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof RuntimeException cause
          ? cause
          : new IllegalStateException(
              name + " failed: " + Reasons.of(requireNonNullElse(e.getCause(), e)), e);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("there is no class " + name + " in class_path", e);
    }
  }

  @Override
  public Dataset<Batch<Row>> batches(SplitRule rule) {
    return Datasets.with(dataset, settings -> settings.withSplitRule(rule));
  }

  @Override
  public long length(SplitRule rule, Ranks ranks) {
    return dataset.cardinality().count().orElse(-1);
  }

  @Override
  public boolean hasNoEffects() {
    return Datasets.plan(dataset)
        .stages()
        .allMatch(stage -> stage.traits().effects() == Effects.NONE);
  }
}
