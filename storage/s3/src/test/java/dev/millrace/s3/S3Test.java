package dev.millrace.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RemoteOptions;
import dev.millrace.testing.FakeS3;
import dev.millrace.testing.FakeServer;
import dev.millrace.testing.FaultContract;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class S3Test extends FaultContract {
  private final FakeS3 server = new FakeS3();
  private final S3 s3 = new S3().withEndpoint(server.endpoint());

  @BeforeAll
  static void signIn() {
    System.setProperty("aws.accessKeyId", "AKIDNOTTOBESHOWN");
    System.setProperty("aws.secretAccessKey", "secret");
  }

  @AfterEach
  void stop() {
    server.close();
  }

  @Override
  protected FakeServer server() {
    return server;
  }

  @Override
  protected DataFile bucket(RemoteOptions options) {
    return DataFile.of(s3.withOptions(options).storage(), "s3://bucket");
  }

  private void assertRefused(String code, S3 settings, String path, String words) {
    server.refusal = code;
    var trace = new StringWriter();
    catchThrowableOfType(StorageException.class, DataFile.of(settings.storage(), path)::list)
        .printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString()).contains(path, words).doesNotContain("AKID");
  }

  @Test
  void eachKindOfRefusalHasItsOwnMessageAndShowsNoKey() {
    assertRefused("AccessDenied", s3.anonymous(), "s3://bucket/a", "there are no credentials");
    assertRefused("ExpiredToken", s3, "s3://bucket/a", "have expired");
    assertRefused("InvalidAccessKeyId", s3, "s3://bucket", "or were rejected");
    assertRefused(
        "AccessDenied", s3, "s3://bucket/a", "permission is denied (403); allow s3:ListBucket");
    assertRefused("", s3, "s3://other/a", "no such bucket");
    assertRefused("", s3, "s3://bucket/a*", "no file matches");
  }
}
