package dev.millrace.train.cluster;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/// Lets the `auto` module and the command line reach the [Peers] that the public classes hide. Each
/// of those registers itself when it is initialised.
public final class PeersAccess {
  private static final Map<Class<?>, Function<Object, Peers>> REGISTERED =
      new ConcurrentHashMap<>();

  private PeersAccess() {}

  public static <T> void register(Class<T> type, Function<T, Peers> peers) {
    REGISTERED.put(type, holder -> peers.apply(type.cast(holder)));
  }

  /// Returns the peers of a `Strategy`, or joins a `Cluster`.
  public static <T> Peers of(Class<T> type, T holder) {
    return Objects.requireNonNull(REGISTERED.get(type)).apply(holder);
  }
}
