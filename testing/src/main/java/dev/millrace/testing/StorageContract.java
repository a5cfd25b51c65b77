package dev.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.PendingFile;
import dev.millrace.storage.RandomReader;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/// Holds every storage to the same contract.
public abstract class StorageContract {

  /// Returns an empty folder in the storage under test.
  protected abstract DataFile root() throws IOException;

  private DataFile filled(String... names) throws IOException {
    DataFile root = root();
    for (String name : names) {
      root.resolve(name).write(name.getBytes(UTF_8));
    }
    return root;
  }

  private static List<String> list(DataFile root, String pattern) {
    return root.resolve(pattern).list().stream()
        .map(file -> file.path().substring(root.path().length() + 1))
        .toList();
  }

  @Test
  protected void aFileAppearsOnlyOnCommit() throws IOException {
    DataFile file = filled("other").resolve("file");
    try (PendingFile out = file.create()) {
      out.write(new byte[] {1, 2, 3});
      assertThat(file.isFile()).isFalse();
      out.commit();
    }
    try (PendingFile out = file.create()) {
      out.write(9);
    }
    assertThat(file.stat().size()).isEqualTo(3);
    try (InputStream in = file.open(1)) {
      assertThat(in.readAllBytes()).containsExactly(2, 3);
    }
    assertThat(file.sibling("*").list()).hasSize(2);
    assertThatThrownBy(file.sibling(".*")::list).hasMessageContaining("no file matches");
    file.delete();
    assertThatThrownBy(file::read)
        .isInstanceOf(StorageException.class)
        .hasMessageContaining("file: there is no such file");
  }

  @Test
  protected void aLargeFileIsWrittenInPartsAndReadAtAnyOffset() throws IOException {
    var content = new byte[17_000_003];
    new Random(1).nextBytes(content);
    DataFile file = filled("other").resolve("ein Bild +%20 é#?.bin");
    try (PendingFile out = file.create()) {
      out.write(content);
    }
    assertThat(file.sibling("").walk())
        .as("an upload that is not committed publishes nothing")
        .hasSize(1);
    file.write(content);
    assertThat(Arrays.equals(file.sibling("ein *").list().getFirst().read(), content)).isTrue();
    try (RandomReader reader = file.openRandom();
        InputStream in = file.open(16_000_000)) {
      var some = new byte[9];
      reader.read(1_048_570, some);
      assertThat(some).isEqualTo(Arrays.copyOfRange(content, 1_048_570, 1_048_579));
      assertThat(
              Arrays.equals(
                  in.readAllBytes(), Arrays.copyOfRange(content, 16_000_000, content.length)))
          .isTrue();
    }
    file.write(new byte[0]);
    assertThat(file.read()).isEmpty();
  }

  @Test
  protected void aListedFileIsPinnedToItsVersion() throws IOException {
    DataFile root = filled("a");
    DataFile listed = root.list().getFirst();
    root.resolve("a").write(new byte[9]);
    assertThatThrownBy(listed::read).hasMessageContaining("changed since it was listed");
  }

  @Test
  protected void listingsAreSortedAndLeaveOutWhatIsNotData() throws IOException {
    DataFile root =
        filled(
            "b.tfrecord",
            "b.idx",
            "_a",
            "_SUCCESS",
            ".b.crc",
            "_temporary/x",
            "__MACOSX/y",
            "sub/deep/c.csv",
            "sub/d.csv",
            "lone.idx",
            "x[1]",
            "x1");
    assertThat(list(root, ""))
        .containsExactly(
            "_a", "b.tfrecord", "lone.idx", "sub/d.csv", "sub/deep/c.csv", "x1", "x[1]")
        .isEqualTo(list(root, "*"));
    assertThat(list(root, "*/*.csv")).containsExactly("sub/d.csv");
    assertThat(list(root, "**/[a-c].{csv,tfrecord}"))
        .containsExactly("b.tfrecord", "sub/deep/c.csv");
    assertThat(list(root, "x[1]")).as("a path that exists is no glob").containsExactly("x[1]");
    assertThatThrownBy(() -> list(root, "absent-*"))
        .hasMessageContaining("absent-*: no file matches");
    assertThatThrownBy(() -> list(root, "_S*"))
        .hasMessageContaining("only hidden files and markers");
  }
}
