package dev.millrace.storage;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;

class ZipStorageTest extends StorageContractTest {
  private FileSystem zip;

  @Override
  DataFile root() throws IOException {
    zip = FileSystems.newFileSystem(folder.resolve("a.zip"), Map.of("create", "true"));
    return DataFile.of(zip.getPath("/data"));
  }

  @AfterEach
  void close() throws IOException {
    zip.close();
  }
}
