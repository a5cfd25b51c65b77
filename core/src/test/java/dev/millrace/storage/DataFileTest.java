package dev.millrace.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataFileTest {
  @TempDir Path folder;

  /// Returns a local file that its storage says is gzip-encoded.
  private DataFile encoded(byte[] stored) throws IOException {
    Path path = Files.write(folder.resolve("object"), stored);
    var storage =
        (Storage)
            java.lang.reflect.Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Storage.class},
                (_, method, _) ->
                    method.getName().equals("stat")
                        ? Optional.of(FileInfo.of("object", stored.length, "1").withGzipEncoding())
                        : Files.newInputStream(path));
    return DataFile.of(storage, "object");
  }

  @Test
  void aGzipEncodedObjectIsReadWholeOrRefused() throws IOException {
    var two = new ByteArrayOutputStream();
    for (String member : List.of("one", "two")) {
      try (var zip = new GZIPOutputStream(two)) {
        zip.write(member.getBytes(UTF_8));
      }
    }
    assertThat(encoded(two.toByteArray()).read()).asString(UTF_8).isEqualTo("onetwo");
    DataFile cut = encoded(Arrays.copyOf(two.toByteArray(), two.size() / 2 + 4));
    assertThatThrownBy(cut::read).hasMessageContainingAll("object", "cut short");
  }

  @Test
  void aFileMayTakeUpToHalfTheHeap() throws IOException {
    long heap = Runtime.getRuntime().maxMemory();
    DataFile file = DataFile.of(folder.resolve("sparse"));
    try (var sparse = new RandomAccessFile(file.path(), "rw")) {
      sparse.setLength(heap / 4 + 1);
      assertThat(file.read().length).isEqualTo(heap / 4 + 1);
      sparse.setLength(heap / 2 + 1);
      assertThatThrownBy(file::read).hasMessageContainingAll("sparse", "too many to hold");
    }
  }
}
