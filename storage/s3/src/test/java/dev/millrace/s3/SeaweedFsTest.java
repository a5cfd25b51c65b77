package dev.millrace.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.Dataset;
import dev.millrace.storage.DataFile;
import dev.millrace.testing.StorageContract;
import java.net.URI;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/// The contract on a real S3 server, where `scripts/with-servers` has started one.
class SeaweedFsTest extends StorageContract {
  @Override
  protected DataFile root() {
    String endpoint = System.getenv("MILLRACE_TEST_S3");
    assumeTrue(endpoint != null, "MILLRACE_TEST_S3 is not set");
    System.setProperty("aws.accessKeyId", "millrace");
    System.setProperty("aws.secretAccessKey", "only-for-tests");
    return DataFile.of(
        new S3().withEndpoint(URI.create(endpoint)).storage(), "s3://bucket/" + UUID.randomUUID());
  }

  @Test
  void aListingOfSeveralPagesIsWhole() {
    DataFile root = root();
    Dataset.range(1005)
        .map(
            i -> {
              root.resolve("a" + i).write(new byte[1]);
              return i;
            },
            4)
        .count();
    assertThat(root.list()).hasSize(1005);
  }
}
