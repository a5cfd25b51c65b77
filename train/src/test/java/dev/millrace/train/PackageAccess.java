package dev.millrace.train;

import dev.millrace.storage.DataFile;

/// Lets the fuzz targets reach this package.
public final class PackageAccess {
  private PackageAccess() {}

  public static void readCheckpoints(DataFile folder) {
    var _ = new CheckpointFolder(folder).newest();
  }
}
