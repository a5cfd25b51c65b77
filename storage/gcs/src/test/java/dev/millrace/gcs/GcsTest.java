package dev.millrace.gcs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.Dataset;
import dev.millrace.InputCheckpoint;
import dev.millrace.csv.Csv;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RemoteOptions;
import dev.millrace.tensor.Batch;
import dev.millrace.testing.FakeGcs;
import dev.millrace.testing.FakeServer;
import dev.millrace.testing.FaultContract;
import dev.millrace.testing.StorageContract;
import dev.millrace.tfrecord.TfRecords;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GcsTest {
  private final FakeGcs server = new FakeGcs();
  private final Gcs gcs = new Gcs().anonymous().withEndpoint(server.endpoint());

  @TempDir Path folder;

  @AfterEach
  void stop() {
    server.close();
  }

  private static DataFile bucketOf(Gcs settings) {
    return DataFile.of(settings.storage(), "gs://bucket");
  }

  @org.junit.jupiter.api.Nested
  class Contract extends StorageContract {
    @Override
    protected DataFile root() {
      return bucketOf(gcs).resolve("root");
    }
  }

  @org.junit.jupiter.api.Nested
  class Faults extends FaultContract {
    @Override
    protected FakeServer server() {
      return server;
    }

    @Override
    protected DataFile bucket(RemoteOptions options) {
      return bucketOf(gcs.withOptions(options));
    }
  }

  private Gcs signedIn() throws Exception {
    String key =
        Base64.getEncoder()
            .encodeToString(
                KeyPairGenerator.getInstance("RSA").generateKeyPair().getPrivate().getEncoded());
    return gcs.withKeyFile(
        Files.writeString(
            folder.resolve("key.json"),
            "{\"type\": \"service_account\", \"client_id\": \"1\", \"client_email\": \"a@example.com\", \"private_key_id\": \"1\", \"token_uri\": \"%s/token\", \"private_key\": \"-----BEGIN PRIVATE KEY-----\\n%s\\n-----END PRIVATE KEY-----\\n\"}"
                .formatted(server.endpoint(), key)));
  }

  private void assertRefused(FakeGcs.Access access, DataFile file, String... words) {
    server.access = access;
    var trace = new StringWriter();
    catchThrowableOfType(StorageException.class, file::list)
        .printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString()).contains(words).doesNotContain(FakeGcs.TOKEN);
  }

  @Test
  void eachKindOfRefusalHasItsOwnMessageAndShowsNoToken() throws Exception {
    server.put("a", new byte[1], false);
    Gcs account = signedIn();
    assertRefused(
        FakeGcs.Access.SIGNED_IN, bucketOf(gcs), "there are no credentials", "gcloud auth");
    assertRefused(FakeGcs.Access.EXPIRED, bucketOf(account), "have expired", "gcloud auth");
    DataFile bucket = bucketOf(account);
    assertRefused(
        FakeGcs.Access.NOBODY, bucket.resolve("a"), "permission is denied (403)", "objectViewer");
    assertRefused(FakeGcs.Access.EXPIRED, bucket, "have expired");
    assertRefused(
        FakeGcs.Access.REQUESTER_PAYS,
        bucketOf(gcs.withKeyFile(validKey())),
        "MILLRACE_BILLING_PROJECT");
    DataFile paid = bucketOf(account.withBillingProject("mine"));
    paid.resolve("b").write(new byte[9_000_000]);
    assertThat(paid.list()).map(file -> file.read().length).containsExactly(1, 9_000_000);
    assertRefused(
        FakeGcs.Access.SIGNED_IN,
        DataFile.of(account.storage(), "gs://other/a*"),
        "gs://other/a*",
        "no such bucket");
    assertRefused(FakeGcs.Access.SIGNED_IN, bucketOf(account).resolve("z*"), "no file matches");
    assertThatThrownBy(
            gcs.withKeyFile(Files.writeString(folder.resolve("bad.json"), "{secret"))::storage)
        .hasMessageContaining("not a key file")
        .hasNoCause();
  }

  private Path validKey() {
    return folder.resolve("key.json");
  }

  @Test
  void uploadsSurviveFaults() {
    var content = new byte[20_000_000];
    new Random(2).nextBytes(content);
    DataFile bucket =
        bucketOf(
            gcs.withOptions(RemoteOptions.fromEnvironment().withTimeout(Duration.ofSeconds(1))));
    server.failOneInFive();
    for (int i = 0; i < 8; i++) {
      byte[] bytes = i % 4 == 3 ? new byte[i] : content;
      bucket.resolve("a").write(bytes);
      assertThat(server.objects.get("a").bytes().equals(ByteBuffer.wrap(bytes))).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anObjectWithAContentEncodingIsReadWhole(boolean cached) throws IOException {
    String text =
        new Random(3).longs(200_000).mapToObj(x -> x + ",b\n").collect(joining("", "x,y\n", ""));
    var zipped = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(zipped)) {
      out.write(text.getBytes(UTF_8));
    }
    server.put("t.csv", zipped.toByteArray(), true);
    DataFile file =
        bucketOf(
                cached
                    ? gcs.withOptions(RemoteOptions.fromEnvironment().withCache(folder, 1 << 30))
                    : gcs)
            .resolve("t.csv");
    server.failOneInFive();
    assertThat(Csv.reader().read(file).count()).isEqualTo(200_000);
    assertThat(new String(file.read(), UTF_8).equals(text)).isTrue();
  }

  private void records(int megabytes) {
    TfRecords.shards(folder + "/records/a")
        .count(2)
        .write(Dataset.<byte[]>of(new byte[9984]).repeat(100L * megabytes));
    DataFile.of(folder + "/records")
        .list()
        .forEach(file -> server.put(file.name(), file.read(), false));
  }

  private long downloadedBy(Runnable work) {
    long before = server.downloaded.get();
    work.run();
    return server.downloaded.get() - before;
  }

  @Test
  void withTheCacheASecondEpochOrProcessDownloadsNothing() throws IOException {
    records(6);
    Gcs cached =
        gcs.withOptions(
            RemoteOptions.fromEnvironment().withCache(folder.resolve("cache"), 1 << 30));
    Runnable epoch = () -> assertThat(TfRecords.read(bucketOf(cached)).count()).isEqualTo(600);
    assertThat(downloadedBy(epoch)).isGreaterThanOrEqualTo(6_000_000);
    assertThat(downloadedBy(epoch)).isZero();
    assertThat(downloadedBy(() -> TfRecords.read(bucketOf(cached)).globalShuffle().count()))
        .isZero();
    Path block = Path.of(DataFile.of(folder + "/cache").list().getFirst().path());
    byte[] damaged = Files.readAllBytes(block);
    damaged[99] ^= 1;
    Files.write(block, damaged);
    assertThat(downloadedBy(epoch))
        .as("a damaged block alone is fetched again")
        .isEqualTo(damaged.length - 5);
  }

  @Test
  void theCacheIsBoundedByGenerationAndKeepsWhatWasUsedLast() throws IOException {
    DataFile bucket =
        bucketOf(gcs.withOptions(RemoteOptions.fromEnvironment().withCache(folder, 1_000_000)));
    Path abandoned =
        Files.setLastModifiedTime(
            Files.createFile(folder.resolve("x.millrace-part")), FileTime.fromMillis(1));
    Path mine = Files.write(folder.resolve("notes"), new byte[1]);
    server.put("often", new byte[100_000], false);
    bucket.resolve("often").read();
    for (int i = 0; i < 30; i++) {
      var content = new byte[100_000];
      content[0] = (byte) i;
      server.put("once", content, false);
      assertThat(bucket.resolve("once").read()[0]).isEqualTo((byte) i);
      assertThat(downloadedBy(bucket.resolve("often")::read)).isZero();
      assertThat(DataFile.of(folder).walk().stream().mapToLong(file -> file.stat().size()).sum())
          .isLessThanOrEqualTo(1_000_000);
    }
    assertThat(abandoned).doesNotExist();
    assertThat(mine).exists();
  }

  @Test
  void theSampleOfABlockOfVersionOneOpens() throws IOException {
    server.put("a", "millrace".getBytes(UTF_8), false);
    DataFile file =
        bucketOf(gcs.withOptions(RemoteOptions.fromEnvironment().withCache(folder, 1000)))
            .resolve("a");
    file.read();
    Path block = Path.of(DataFile.of(folder.toString()).list().getFirst().path());
    assertThat(block)
        .as("every release writes the same")
        .hasSameBinaryContentAs(Path.of("src/test/resources/version-1.millrace-block"));
    Files.copy(
        Path.of("src/test/resources/version-1.millrace-block"),
        block,
        StandardCopyOption.REPLACE_EXISTING);
    assertThat(downloadedBy(() -> assertThat(file.read()).asString(UTF_8).isEqualTo("millrace")))
        .isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aResumeDownloadsNothingThatWasDeliveredBeforeItsWindow(boolean blocks) {
    records(20);
    Supplier<Dataset<Batch<byte[]>>> batches =
        () ->
            TfRecords.read(bucketOf(gcs))
                .apply(all -> blocks ? all.blockShuffle(25, 4) : all.globalShuffle())
                .batch(10)
                .prefetch();
    assertThat(TfRecords.read(bucketOf(gcs)).isIndexable())
        .as("remote data is not downloaded unasked")
        .isEqualTo(false);
    InputCheckpoint saved;
    try (var pass = batches.get().iterator()) {
      IntStream.range(0, 185).forEach(_ -> pass.next());
      saved = pass.checkpoint();
      pass.forEachRemaining(_ -> {});
    }
    long bytes =
        downloadedBy(() -> {
          var pass = batches.get().iterator();
          pass.restore(saved);
          assertThat(pass).toIterable().hasSize(15);
        });
    // The 150 records that are left, the two windows of 100 that were in memory, and the look at
    // the first file's start.
    assertThat(bytes).isLessThanOrEqualTo(350 * 10_000 + (256 << 10));
    assertThat(TfRecords.read(bucketOf(gcs)).isIndexable()).isTrue();
  }

  @BeforeEach
  void useOwnIndexes() {
    System.setProperty("millrace.indexDir", folder + "/indexes");
  }

  @Test
  void aTokenServerThatFailsForAWhileEndsNoRun() throws Exception {
    server.put("a", new byte[1], false);
    server.access = FakeGcs.Access.SIGNED_IN;
    server.tokenFailures.set(4);
    assertThat(bucketOf(signedIn()).list()).hasSize(1);
    assertThat(server.tokenFailures).hasValue(0);
  }

  @Test
  void a403GivesItsReasonCodeAndNeverItsText() throws Exception {
    DataFile bucket = bucketOf(signedIn());
    Map.of(
            "accountDisabled",
            "billing",
            "vpcServiceControls",
            "perimeter",
            "cloudKmsDisabledKey",
            "KMS key")
        .forEach((code, words) -> {
          server.reason = code;
          assertRefused(FakeGcs.Access.NOBODY, bucket, code, words);
          assertThatThrownBy(() -> bucket.resolve("a").write(new byte[9_000_000]))
              .hasMessageContaining(code)
              .message()
              .doesNotContain("objectViewer");
        });
    server.reason = FakeGcs.TOKEN;
    assertRefused(FakeGcs.Access.NOBODY, bucket, "403");
    assertRefused(FakeGcs.Access.SIGNED_IN, bucketOf(gcs), "NO_GCE_CHECK=false");
  }

  @Test
  void aLostUploadIsNoMissingBucket() throws IOException {
    try (var out = bucketOf(gcs).resolve("a").create()) {
      out.write(new byte[9_000_000]);
      server.dropUploads();
      assertThatThrownBy(out::commit).hasMessageContaining("dropped the unfinished upload");
    }
  }

  @Test
  void aListingOfOneLevelAsksForItsFolders() {
    server.put("d/a.csv", new byte[1], false);
    bucketOf(gcs).resolve("d/*.csv").list();
    assertThat(server.requests)
        .filteredOn(request -> request.contains("delimiter"))
        .isNotEmpty()
        .allMatch(request -> request.contains("prefixes"));
  }
}
