package dev.millrace.storage;

/// Supplies the storage for one URI scheme. Providers are found by [java.util.ServiceLoader].
public interface StorageProvider {
  /// Returns the scheme, such as `gs`.
  String scheme();

  /// Returns the storage, whose paths are whole URIs.
  Storage storage();
}
