package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.storage.DataFile;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalStorageTest extends StorageContract {
  @TempDir Path folder;

  @Override
  protected DataFile root() {
    return DataFile.of(folder.resolve("a [b] c"));
  }

  @Test
  void whatAKilledWriterLeftIsRemoved() throws IOException {
    Files.writeString(folder.resolve(".millrace-dead-1.part"), "half");
    DataFile.of(folder.resolve("new")).write(new byte[1]);
    assertThat(folder.toFile().list()).containsExactly("new");
  }

  @Test
  void aBrokenLinkIsAnErrorAndNoMissingShard() throws IOException {
    Files.createSymbolicLink(folder.resolve("shard"), folder.resolve("gone"));
    assertThatThrownBy(() -> TfRecords.read(folder.toString()).count())
        .hasMessageContaining("shard: cannot read: there is no such file");
  }

  @Test
  void anUnknownSchemeIsNamed() {
    assertThatThrownBy(() -> DataFile.of("nowhere://bucket/*").list())
        .hasMessageContaining("no storage provider for nowhere://");
    assertThatThrownBy(() -> DataFile.of("gs://bucket"))
        .hasMessageContaining("add dev.millrace:millrace-gcs");
  }
}
