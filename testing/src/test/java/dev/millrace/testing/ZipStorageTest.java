package dev.millrace.testing;

import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

class ZipStorageTest extends StorageContract {
  @TempDir Path folder;

  private FileSystem zip;

  @Override
  protected DataFile root() throws IOException {
    zip = FileSystems.newFileSystem(folder.resolve("a.zip"), Map.of("create", "true"));
    return DataFile.of(zip.getPath("/data"));
  }

  @AfterEach
  void close() throws IOException {
    zip.close();
  }
}
