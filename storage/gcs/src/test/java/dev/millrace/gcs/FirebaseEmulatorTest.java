package dev.millrace.gcs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.Dataset;
import dev.millrace.storage.DataFile;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Lists and reads from Google's own emulator, where `scripts/with-servers` has started it.
class FirebaseEmulatorTest {
  /// The emulator does not take the multipart form of Google's Java client.
  private static void seed(String endpoint, DataFile file, byte[] bytes) {
    String name =
        java.net.URLEncoder.encode(file.path().substring("gs://bucket/".length()), UTF_8)
            .replace("+", "%20");
    try {
      var request =
          (java.net.HttpURLConnection)
              URI.create(endpoint + "/upload/storage/v1/b/bucket/o?uploadType=media&name=" + name)
                  .toURL()
                  .openConnection();
      request.setDoOutput(true);
      request.setRequestProperty("Content-Type", "application/octet-stream");
      request.getOutputStream().write(bytes);
      request.getInputStream().readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Test
  void listingPagingAndRangedReadsWork(@TempDir Path folder) {
    String endpoint = System.getenv("MILLRACE_TEST_FIREBASE");
    assumeTrue(endpoint != null, "MILLRACE_TEST_FIREBASE is not set");
    DataFile root =
        DataFile.of(
            new Gcs().anonymous().withEndpoint(URI.create(endpoint)).storage(),
            "gs://bucket/" + UUID.randomUUID());
    Dataset<byte[]> records = Dataset.range(900).map(x -> (x + "é").repeat(1000).getBytes(UTF_8));
    TfRecords.shards(folder + "/a").maxRecords(500).write(records);
    DataFile.of(folder.toString())
        .list()
        .forEach(file -> seed(endpoint, root.resolve(file.name()), file.read()));
    // A page holds 1,000 objects.
    IntStream.range(0, 1005)
        .forEach(i -> seed(endpoint, root.resolve("many/a b+" + i), new byte[] {(byte) i}));
    assertThat(root.resolve("many").list()).hasSize(1005);
    assertThat(root.resolve("many/a b+7").read()).containsExactly(7);
    assertThat(TfRecords.read(root.resolve("a-*")).map(Arrays::hashCode).toList())
        .isEqualTo(records.map(Arrays::hashCode).toList());
    assertThat(TfRecords.read(root.resolve("a-*")).get(777)).isEqualTo(records.toList().get(777));
    assertThat(root.resolve("absent").isFile()).isFalse();
    assertThatThrownBy(root.resolve("b-*")::list).hasMessageContaining("no file matches");
  }
}
