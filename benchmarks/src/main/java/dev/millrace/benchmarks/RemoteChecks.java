package dev.millrace.benchmarks;

import com.google.cloud.NoCredentials;
import com.google.cloud.ReadChannel;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.StorageOptions;
import dev.millrace.gcs.Gcs;
import dev.millrace.storage.DataFile;
import dev.millrace.testing.FakeGcs;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.function.LongSupplier;

/// Reads from a fake Cloud Storage in this process, with 30 ms to the first byte and 25 MB/s for
/// each connection.
final class RemoteChecks {
  private static final int LARGE = 200_000_000;

  private RemoteChecks() {}

  private static LongSupplier delayed(FakeGcs server, boolean slow, LongSupplier pass) {
    return () -> {
      server.latency = Duration.ofMillis(slow ? 30 : 0);
      server.bytesPerSecond = slow ? 25_000_000 : Long.MAX_VALUE;
      return pass.getAsLong();
    };
  }

  static void run(String data) {
    try (var server = new FakeGcs()) {
      DataFile bucket =
          DataFile.of(
              new Gcs().anonymous().withEndpoint(server.endpoint()).storage(), "gs://bucket");
      DataFile.of(data + "/images")
          .list()
          .forEach(file -> server.put("images/" + file.name(), file.read(), false));
      LongSupplier images = Bench.pass(Workloads.images(bucket.resolve("images")));
      Checks.compare(
          "`images` from a slow server against the same with no delay",
          delayed(server, true, images),
          delayed(server, false, images));
      Checks.compare(
          "`images` from a slow server against local files",
          delayed(server, true, images),
          Bench.pass(Workloads.images(data)));

      server.put("large", new byte[LARGE], false);
      var official =
          StorageOptions.http()
              .setHost(server.endpoint().toString())
              .setProjectId("unused")
              .setCredentials(NoCredentials.getInstance())
              .build()
              .getService();
      Checks.compare(
          "MB/s of one 200 MB object from a slow server, against Google's client's single stream",
          delayed(server, true, () -> megabytes(bucket.resolve("large").open(0))),
          delayed(
              server,
              true,
              () -> {
                ReadChannel channel = official.reader(BlobId.of("bucket", "large"));
                return megabytes(Channels.newInputStream(channel));
              }));
    }
  }

  private static long megabytes(InputStream stream) {
    try (stream) {
      return stream.transferTo(OutputStream.nullOutputStream()) / 1_000_000;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
