package dev.millrace.bridge;

import dev.millrace.Dataset;
import dev.millrace.InputCheckpoint;
import dev.millrace.columns.Handles;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Settings;
import java.lang.invoke.MethodHandle;

/// Converts between a [Dataset] and its plan.
public final class Datasets {
  private static final MethodHandle CREATE =
      Handles.constructor(Dataset.class, Plan.class, Settings.class);
  private static final MethodHandle PLAN = Handles.getter(Dataset.class, "plan", Plan.class);

  private static final MethodHandle OLD =
      Handles.method(Dataset.class, "asFirstRelease", Dataset.class);
  private static final MethodHandle ADOPT =
      Handles.method(Dataset.class, "adoptFirstRelease", boolean.class, InputCheckpoint.class);

  private Datasets() {}

  public static <T> Dataset<T> of(Plan<T> plan) {
    return of(plan, Settings.DEFAULT);
  }

  @SuppressWarnings("unchecked")
  public static <T> Dataset<T> of(Plan<T> plan, Settings settings) {
    try {
      return (Dataset<T>) CREATE.invokeExact(plan, settings);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  @SuppressWarnings("unchecked")
  public static <T> Plan<T> plan(Dataset<T> dataset) {
    try {
      return (Plan<T>) PLAN.invokeExact(dataset);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  /// Returns the dataset that release 0.1.0 would have built from the same calls.
  @SuppressWarnings("unchecked")
  public static <T> Dataset<T> asFirstRelease(Dataset<T> dataset) {
    try {
      return (Dataset<T>) OLD.invokeExact(dataset);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  /// Makes `dataset` what release 0.1.0 would have built, if only that fits `checkpoint`. Returns
  /// whether it did.
  public static boolean adoptFirstRelease(Dataset<?> dataset, InputCheckpoint checkpoint) {
    try {
      return (boolean) ADOPT.invokeExact(dataset, checkpoint);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }
}
