package dev.millrace.train.engine;

import dev.millrace.train.state.ModelNotes;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Lets the `auto` module make models that the public classes cannot describe.
///
/// @param <M> `Model`, which this package need not import
public abstract class ModelAccess<M> {
  private static volatile @Nullable ModelAccess<?> registered;

  /// Called once, when `Model` is initialised.
  public static void register(ModelAccess<?> access) {
    registered = access;
  }

  @SuppressWarnings("unchecked") // Only `Model` registers.
  public static <M> ModelAccess<M> to(Class<M> model) {
    try {
      Class.forName(model.getName(), true, model.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
    return (ModelAccess<M>) Objects.requireNonNull(registered);
  }

  public abstract M of(ModelDefinition definition);

  public abstract M withNotes(M model, ModelNotes notes);
}
