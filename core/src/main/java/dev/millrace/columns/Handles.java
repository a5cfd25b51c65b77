package dev.millrace.columns;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/// Reaches package-private members of this module's exported classes.
///
/// Java has no module-private access, and making these members public would export them for ever. A
/// handle in a static final field costs the same as a direct call.
public final class Handles {
  private Handles() {}

  private interface Search {
    MethodHandle in(MethodHandles.Lookup lookup) throws ReflectiveOperationException;
  }

  public static MethodHandle getter(Class<?> owner, String name, Class<?> type) {
    return find(owner, lookup -> lookup.findGetter(owner, name, type));
  }

  public static MethodHandle constructor(Class<?> owner, Class<?>... parameters) {
    return find(
        owner,
        lookup -> lookup.findConstructor(owner, MethodType.methodType(void.class, parameters)));
  }

  public static MethodHandle method(
      Class<?> owner, String name, Class<?> result, Class<?>... parameters) {
    return find(
        owner,
        lookup -> lookup.findVirtual(owner, name, MethodType.methodType(result, parameters)));
  }

  private static MethodHandle find(Class<?> owner, Search search) {
    try {
      return search.in(MethodHandles.privateLookupIn(owner, MethodHandles.lookup()));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot reach into " + owner, e);
    }
  }

  /// Returns what a handle threw, for the caller to throw. An error is thrown from here.
  public static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException unchecked
        ? unchecked
        : new IllegalStateException(thrown);
  }
}
