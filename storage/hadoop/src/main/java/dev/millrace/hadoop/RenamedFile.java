package dev.millrace.hadoop;

import dev.millrace.storage.PendingFile;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.UUID;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/// A file that is written under a hidden name, and renamed when it is complete.
final class RenamedFile extends PendingFile {
  private final FileSystem system;
  private final Path target;
  private final Path part;
  private final OutputStream out;
  private boolean ended;

  RenamedFile(FileSystem system, Path target) throws IOException {
    if (target.isRoot() || isFolder(system, target)) {
      throw new IOException("it is a folder");
    }
    this.system = system;
    this.target = target;
    this.part = new Path(target.getParent(), ".millrace-" + UUID.randomUUID() + ".part");
    this.out = system.create(part, false);
  }

  private static boolean isFolder(FileSystem system, Path path) throws IOException {
    try {
      return system.getFileStatus(path).isDirectory();
    } catch (FileNotFoundException _) {
      return false;
    }
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    try {
      out.write(bytes, from, length);
    } catch (IOException e) {
      close(); // With bytes missing it must never be committed.
      throw e;
    }
  }

  /// Only HDFS replaces a file in one step. Elsewhere there is a moment with neither the old nor
  /// the new one.
  @Override
  public void commit() throws IOException {
    if (ended) {
      throw new IOException("the file is closed");
    }
    try {
      out.close();
      if (system instanceof DistributedFileSystem hdfs) {
        hdfs.rename(part, target, Options.Rename.OVERWRITE);
      } else {
        system.delete(target, false);
        if (!system.rename(part, target)) {
          throw new IOException("Hadoop has refused to rename " + part + " to it");
        }
      }
      ended = true;
    } finally {
      close();
    }
  }

  @Override
  public void close() throws IOException {
    if (!ended) {
      ended = true;
      try {
        out.close();
      } finally {
        system.delete(part, false);
      }
    }
  }
}
