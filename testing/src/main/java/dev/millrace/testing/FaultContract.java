package dev.millrace.testing;

import static dev.millrace.Parallelism.AUTOTUNE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.csv.Csv;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RemoteOptions;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.TfRecords;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Holds every remote storage to the same behaviour when its server is slow or fails.
public abstract class FaultContract {
  private static final int RECORDS = 3000;

  protected abstract FakeServer server();

  /// Returns the bucket of [#server].
  protected abstract DataFile bucket(RemoteOptions options);

  private DataFile bucket() {
    return bucket(RemoteOptions.fromEnvironment().withTimeout(Duration.ofMillis(1500)));
  }

  /// Puts three shards of 3 MB and a CSV file both in `folder` and in the bucket.
  private void fill(Path folder) {
    TfRecords.shards(folder + "/a")
        .count(3)
        .write(
            Dataset.range(RECORDS)
                .mapRandom((_, random) -> {
                  var record = new byte[3000];
                  random.nextBytes(record);
                  return record;
                }));
    DataFile.of(folder.resolve("t.csv"))
        .write(
            IntStream.range(0, 50_000)
                .mapToObj(i -> i + ",\"a\n" + i + "\"\n")
                .collect(joining("", "x,y\n", ""))
                .getBytes(UTF_8));
    DataFile.of(folder)
        .walk()
        .forEach(file -> server().put("data/" + file.name(), file.read(), false));
  }

  private static List<Object> rows(DataFile folder) {
    Dataset<byte[]> records = TfRecords.read(folder.resolve("a-*"));
    return Stream.of(
            records,
            Dataset.listFiles(List.of(folder.resolve("a-*"))).interleave(TfRecords::read, AUTOTUNE),
            records.blockShuffle(100, 4),
            records.globalShuffle().take(40))
        .<Object>map(each -> each.map(Arrays::hashCode).toList())
        .collect(
            Collectors.collectingAndThen(
                Collectors.toList(),
                all ->
                    List.of(
                        all,
                        Csv.reader().read(folder.resolve("t.csv")).map(Row::hashCode).toList())));
  }

  @Test
  protected void withOneRequestInFiveFailingTheRowsAreTheLocalOnes(@TempDir Path folder) {
    fill(folder);
    server().failOneInFive();
    assertThat(rows(bucket().resolve("data")).equals(rows(DataFile.of(folder)))).isTrue();
  }

  @Test
  protected void listingAsksForTheFixedPrefixAndReadsEveryPage() {
    IntStream.range(0, 10).forEach(i -> server().put("d/train-" + i, new byte[1], false));
    Stream.of("d/", "d/train-dir/", "d/test-0", "d/train-_$folder$")
        .forEach(key -> server().put(key, new byte[0], false));
    assertThat(bucket().resolve("d/train-*").list()).hasSize(10);
    assertThat(server().requests)
        .filteredOn(request -> request.contains("prefix="))
        .allMatch(request -> request.contains("prefix=d/train-"));
    assertThat(bucket().resolve("d").list()).hasSize(11);
    assertThatThrownBy(bucket().resolve("d/x*")::list).hasMessageContaining("no file matches");
  }

  @Test
  protected void aBrokenAnswerGoesOnFromItsLastByteAndASlowOneIsHedged() {
    server().put("a", new byte[200_000], false);
    DataFile file = bucket(RemoteOptions.fromEnvironment()).resolve("a").list().getFirst();
    for (FakeServer.Fault fault : List.of(FakeServer.Fault.CUT_SHORT, FakeServer.Fault.STALLED)) {
      var first = new AtomicBoolean(true);
      server().faults = () -> first.getAndSet(false) ? fault : FakeServer.Fault.NONE;
      server().requests.clear();
      assertThat(file.read()).hasSize(200_000);
      assertThat(server().requests)
          .map(request -> request.replaceAll(".* ", ""))
          .containsExactly(
              "bytes=0-199999",
              fault == FakeServer.Fault.STALLED ? "bytes=0-199999" : "bytes=100000-199999");
    }
  }

  @Test
  protected void retriesEndAndSkippingErrorsDoesNotHideThat(@TempDir Path folder) {
    fill(folder);
    Dataset<byte[]> records =
        TfRecords.read(bucket(RemoteOptions.fromEnvironment().withAttempts(3)).resolve("data/a-*"));
    server().faults = () -> FakeServer.Fault.ERROR_503;
    assertThatThrownBy(() -> records.skipErrors(Long.MAX_VALUE).count())
        .isInstanceOf(StorageException.class)
        .hasMessageContaining(
            "a-00000-of-00003.tfrecord: cannot read: 3 attempts in a row failed, the last with HTTP 503");
  }

  @Test
  protected void anObjectThatIsReplacedMidEpochIsAnError(@TempDir Path folder) {
    fill(folder);
    // With no room for read-ahead, the rest of the object is asked for only after the change.
    try (var pass =
        TfRecords.read(bucket().resolve("data/a-00000*"))
            .skipErrors(99)
            .withMemoryBudget(1)
            .iterator()) {
      pass.next();
      server()
          .put(
              "data/a-00000-of-00003.tfrecord",
              DataFile.of(folder + "/a-00001-of-00003.tfrecord").read(),
              false);
      assertThatThrownBy(() -> pass.forEachRemaining(_ -> {}))
          .isInstanceOf(StorageException.class)
          .hasMessageContaining("changed since it was listed");
    }
  }

  @Test
  protected void aGlobDoesNotListTheFoldersThatItCannotMatch() {
    IntStream.range(0, 50)
        .forEach(i -> server().put("d/photos/deep/" + i + ".jpg", new byte[1], false));
    Stream.of("d/a.csv", "d/b.csv/part-0", "d/2025/x.csv", "d/2026/x.csv", "d/2026/old/x.csv")
        .forEach(key -> server().put(key, new byte[1], false));
    assertThat(bucket().resolve("d/*.csv").list())
        .map(DataFile::name)
        .containsExactly("a.csv", "part-0");
    assertThat(bucket().resolve("d/*/x.csv").list())
        .map(DataFile::folderName)
        .containsExactly("2025", "2026");
    assertThat(server().listed).hasValueLessThan(10);
    server().requests.clear();
    assertThat(bucket().resolve("d/**/x.csv").list()).hasSize(3);
    assertThat(bucket().resolve("d").list()).hasSize(55);
    assertThat(server().requests)
        .as("a whole tree is listed flat")
        .noneMatch(request -> request.contains("delimiter"));
  }
}
