package dev.millrace.tfrecord;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.error.DataException;
import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TfRecordsTest {
  private static final int FRAME = 24;

  @TempDir Path folder;

  private final List<String> texts = IntStream.range(0, 5).mapToObj(i -> "record " + i).toList();

  private byte[] sound(Compression compression) {
    return TfRecords.shards(folder + "/" + compression)
        .compression(compression)
        .write(Dataset.from(texts).map(text -> text.getBytes(UTF_8)))
        .getFirst()
        .read();
  }

  private Dataset<String> read(byte[] content) {
    DataFile file = DataFile.of(folder.resolve("file"));
    file.write(content);
    return TfRecords.read(file).map(bytes -> new String(bytes, UTF_8));
  }

  @Test
  void aFlippedBitAnywhereIsNamedAndCostsOneRecord() {
    byte[] sound = sound(Compression.NONE);
    for (int at = 0; at < sound.length; at++) {
      byte[] damaged = sound.clone();
      damaged[at] ^= (byte) (1 << at % 8);
      int record = at / FRAME;
      assertThatThrownBy(read(damaged)::toList)
          .hasMessageContaining("file, record " + record + ", offset " + record * FRAME + ": ")
          .hasMessageEndingWith("[read TFRecord]");
      assertThat(read(damaged).skipErrors(1, _ -> {}).toList())
          .isEqualTo(texts.stream().filter(text -> !text.equals(texts.get(record))).toList());
    }
  }

  @ParameterizedTest
  @EnumSource(Compression.class)
  void aFileCutAnywhereInsideARecordIsAnError(Compression compression) {
    byte[] sound = sound(compression);
    for (int length = 1; length < sound.length; length++) {
      if (compression != Compression.NONE || length % FRAME != 0) {
        assertThatThrownBy(read(Arrays.copyOf(sound, length))::toList, "cut at %d", length)
            .isInstanceOf(DataException.class)
            .hasMessageContaining("file");
      }
    }
  }

  @Test
  void lostBytesCostOneRecord() {
    byte[] sound = sound(Compression.NONE);
    byte[] shorter =
        ByteBuffer.allocate(sound.length - 3)
            .put(sound, 0, FRAME + 14)
            .put(sound, FRAME + 17, sound.length - FRAME - 17)
            .array();
    assertThat(read(shorter).skipErrors(1, _ -> {}).toList())
        .containsExactly("record 0", "record 2", "record 3", "record 4");
  }

  @Test
  void everyGzipMemberIsReadAndACutSecondOneIsAnError() {
    byte[] member = sound(Compression.GZIP);
    byte[] joined = ByteBuffer.allocate(2 * member.length).put(member).put(member).array();
    assertThat(read(joined).count()).isEqualTo(10);
    assertThatThrownBy(read(Arrays.copyOf(joined, member.length + 4))::count)
        .hasMessageContaining("record 5")
        .hasMessageContaining("cut short");
  }

  @Test
  void aLengthThatLooksLikeAMagicNumberIsStillALength() {
    for (int length : new int[] {0x088b1f, 0x9c78, 3_000_000}) {
      TfRecords.write(Dataset.<byte[]>of(new byte[length]), folder + "/one");
      assertThat(TfRecords.read(folder + "/one").first()).hasSize(length);
    }
    assertThatThrownBy(TfRecords.read(DataFile.of(folder + "/one").list(), 1000)::count)
        .hasMessageContaining("claims 3000000 bytes, over the limit of 1000");
  }

  @Test
  void shardsByCountAndBySize() {
    Dataset<byte[]> records = Dataset.range(10).map(_ -> new byte[84]);
    assertThat(TfRecords.shards(folder + "/a").count(3).write(records))
        .map(file -> file.name() + " " + TfRecords.read(file).count())
        .containsExactly(
            "a-00000-of-00003.tfrecord 4",
            "a-00001-of-00003.tfrecord 3",
            "a-00002-of-00003.tfrecord 3");
    assertThat(TfRecords.shards(folder + "/b").maxBytes(450).write(records))
        .map(file -> file.stat().size())
        .containsExactly(400L, 400L, 200L);
    assertThatThrownBy(() -> TfRecords.shards(folder + "/a").write(records))
        .hasMessageContaining("exist already");
  }

  @Test
  void unfinishedShardsAreRefusedByReadersAndReplacedByWriters() throws IOException {
    Dataset<byte[]> records = Dataset.range(10).map(_ -> new byte[1]);
    TfRecords.shards(folder + "/b [1]").write(records);
    TfRecords.shards(folder + "/a").maxRecords(2).write(records);
    Path marker = Files.writeString(folder.resolve("a-unfinished.millrace"), "1 .tfrecord 0f\n");
    for (String pattern : List.of("", "/a-*", "/*.tfrecord", "/a-unfinished.millrace")) {
      assertThatThrownBy(() -> TfRecords.read(folder + pattern))
          .hasMessageContainingAll(marker.toString(), "not all there");
    }
    assertThat(TfRecords.read(folder + "/b*").count()).isEqualTo(10);
    assertThat(List.of("/a", "/b [1]", "/c"))
        .map(name -> TfRecords.shards(folder + name).isWritten())
        .containsExactly(false, true, false);
    assertThatThrownBy(() -> TfRecords.shards(folder + "/b [1]").write(records))
        .hasMessageContaining("exist already");
    TfRecords.shards(folder + "/a").count(1).write(records);
    assertThat(folder.toFile().list())
        .containsOnly("a-00000-of-00001.tfrecord", "b [1]-00000.tfrecord");
  }

  @Test
  void ofTwoWritersOfOnePrefixTheLaterWins() {
    ShardWriter shards = TfRecords.shards(folder + "/a").maxRecords(1);
    Iterable<byte[]> overtaken =
        () ->
            IntStream.range(0, 5)
                .mapToObj(i -> {
                  if (i == 3) {
                    shards.write(List.of(new byte[7]));
                  }
                  return new byte[1];
                })
                .iterator();
    assertThatThrownBy(() -> shards.write(overtaken)).hasMessageContaining("another writer");
    assertThat(TfRecords.read(folder.toString()).toList()).containsExactly(new byte[7]);
  }

  @Test
  void aFailedOrUncommittedWriteLeavesNothing() {
    Dataset<byte[]> failing = Dataset.range(9, -1, -1).map(x -> new byte[(int) (9 / x)]);
    assertThatThrownBy(() -> TfRecords.shards(folder + "/a").maxRecords(2).write(failing))
        .hasMessageContaining("/ by zero");
    assertThatThrownBy(() -> TfRecords.write(failing, folder + "/b"))
        .hasMessageContaining("/ by zero");
    assertThatThrownBy(TfRecords.writer(folder + "/c")::close)
        .hasMessageContaining("commit() was not called");
    assertThat(folder).isEmptyDirectory();
  }
}
