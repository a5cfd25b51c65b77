package dev.millrace.bridge;

import dev.millrace.Dataset;
import dev.millrace.columns.Handles;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Settings;
import java.lang.invoke.MethodHandle;

/// Converts between a [Dataset] and its plan.
public final class Datasets {
  private static final MethodHandle CREATE =
      Handles.constructor(Dataset.class, Plan.class, Settings.class);
  private static final MethodHandle PLAN = Handles.getter(Dataset.class, "plan", Plan.class);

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
}
