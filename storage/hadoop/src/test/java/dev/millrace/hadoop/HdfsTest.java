package dev.millrace.hadoop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.testing.StorageContract;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/// The contract on a real HDFS: a name node and a data node in this process, on loopback.
@EnabledIfSystemProperty(named = "millrace.hdfs", matches = "true")
class HdfsTest extends StorageContract {
  private static MiniDFSCluster cluster;

  @TempDir static Path folder;

  @BeforeAll
  static void start() throws IOException {
    var settings = new Configuration();
    settings.set("dfs.blocksize", "4m");
    cluster = new MiniDFSCluster.Builder(settings, folder.resolve("hdfs").toFile()).build();
    cluster.waitActive();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Override
  protected DataFile root() {
    return DataFile.of(cluster.getURI() + "/" + UUID.randomUUID());
  }

  @Test
  void shardsAreWrittenShuffledAndResumed() {
    DataFile root = root();
    TfRecords.shards(root + "/a")
        .count(3)
        .write(Dataset.range(3000).map(i -> ByteBuffer.allocate(3000).putLong(i).array()));
    Supplier<Dataset<Long>> numbers =
        () -> TfRecords.read(root).globalShuffle().map(record -> ByteBuffer.wrap(record).getLong());
    List<Long> all = numbers.get().toList();
    assertThat(all.stream().sorted()).isEqualTo(LongStream.range(0, 3000).boxed().toList());
    try (var first = numbers.get().iterator();
        var second = numbers.get().iterator()) {
      IntStream.range(0, 2900).forEach(_ -> first.next());
      second.restore(first.checkpoint());
      assertThat(second).toIterable().containsExactlyElementsOf(all.subList(2900, 3000));
    }
    assertThat(TfRecords.read(root).count()).isEqualTo(3000);
    assertThat(root.walk()).hasSize(3);
  }

  @Test
  void otherSchemesFollowTheSettingsThatAreGiven() {
    root().resolve("other").write(new byte[1]);
    DataFile.of(cluster.getURI() + "/warehouse/a").write(new byte[] {7});
    var settings = new Configuration();
    settings.set("fs.viewfs.mounttable.lake.link./data", cluster.getURI() + "/warehouse");
    Hadoop.use(settings);
    DataFile.of("viewfs://lake/data/b").write(new byte[] {8});
    DataFile.of("viewfs://lake/data/b").write(new byte[] {9});
    assertThat(DataFile.of("viewfs://lake/data").list())
        .map(file -> (int) file.read()[0])
        .containsExactly(7, 9);
    assertThatThrownBy(DataFile.of("s3a://bucket/a")::list)
        .isInstanceOf(StorageException.class)
        .hasMessageContaining("connector")
        .hasMessageContaining("S3AFileSystem");
    assertThatThrownBy(() -> DataFile.of("nothing://a/b"))
        .hasMessageContaining("no storage provider");
  }
}
