package dev.millrace.storage;

/// Supplies the storage for one URI scheme. Providers are found by [java.util.ServiceLoader].
public interface StorageProvider {
  /// Returns the scheme, such as `gs`.
  String scheme();

  /// Returns the storage, whose paths are whole URIs.
  Storage storage();

  /// Returns whether this provider takes a scheme that no provider has for its own.
  default boolean alsoServes(String scheme) {
    return false;
  }
}
