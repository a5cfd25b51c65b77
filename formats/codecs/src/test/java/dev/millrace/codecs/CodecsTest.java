package dev.millrace.codecs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.ZstdOutputStream;
import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.error.DataException;
import dev.millrace.text.TextLines;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4FrameOutputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZOutputStream;
import org.xerial.snappy.*;
import org.xerial.snappy.SnappyHadoopCompatibleOutputStream;

@ParameterizedClass
@EnumSource(CodecsTest.Kind.class)
class CodecsTest {
  private static final List<String> LINES =
      IntStream.range(0, 40).mapToObj(i -> "line " + i * i).toList();

  enum Kind {
    ZSTD,
    XZ,
    BZIP2,
    LZ4,
    SNAPPY_FRAMED,
    SNAPPY_JAVA,
    HADOOP_SNAPPY,
    HADOOP_LZ4
  }

  @Parameter Kind kind;
  @TempDir Path folder;

  private byte[] packed(List<String> lines) throws IOException {
    byte[] plain = (String.join("\n", lines) + "\n").getBytes(UTF_8);
    if (kind == Kind.HADOOP_LZ4) {
      byte[] piece = LZ4Factory.fastestInstance().fastCompressor().compress(plain);
      return ByteBuffer.allocate(8 + piece.length)
          .putInt(plain.length)
          .putInt(piece.length)
          .put(piece)
          .array();
    }
    var bytes = new ByteArrayOutputStream();
    try (OutputStream out =
        switch (kind) {
          case ZSTD -> new ZstdOutputStream(bytes);
          case XZ -> new XZOutputStream(bytes, new LZMA2Options(0));
          case BZIP2 -> new BZip2CompressorOutputStream(bytes, 1);
          case LZ4 -> new LZ4FrameOutputStream(bytes, LZ4FrameOutputStream.BLOCKSIZE.SIZE_64KB);
          case SNAPPY_FRAMED -> new SnappyFramedOutputStream(bytes);
          case SNAPPY_JAVA -> new SnappyOutputStream(bytes);
          default -> new SnappyHadoopCompatibleOutputStream(bytes);
        }) {
      out.write(plain);
    }
    return bytes.toByteArray();
  }

  private Dataset<String> read(byte[] bytes) throws IOException {
    return TextLines.read(Files.write(folder.resolve("data"), bytes).toString());
  }

  @Test
  void itIsRecognisedByContentAndJoinedStreamsAreOne() throws IOException {
    var joined = new ByteArrayOutputStream();
    joined.writeBytes(packed(LINES.subList(0, 25)));
    joined.writeBytes(packed(LINES.subList(25, 40)));
    assertThat(read(joined.toByteArray()).toList()).isEqualTo(LINES);
  }

  @Test
  void aCutInsideAStreamIsAnError() throws IOException {
    byte[] whole = packed(LINES);
    // Snappy's streams have no end mark, so one that ends with its header of up to 16 bytes is
    // empty.
    for (int length = 17; length < whole.length; length++) {
      assertThatThrownBy(read(Arrays.copyOf(whole, length))::toList, "cut at %d", length)
          .isInstanceOf(DataException.class)
          .hasMessageContaining(folder.toString());
    }
  }

  @Test
  void itResumes() throws IOException {
    Dataset<String> lines = read(packed(LINES));
    try (DatasetIterator<String> first = lines.iterator();
        DatasetIterator<String> resumed = lines.iterator()) {
      LINES.subList(0, 30).forEach(line -> assertThat(first.next()).isEqualTo(line));
      resumed.restore(first.checkpoint());
      assertThat(resumed).toIterable().isEqualTo(LINES.subList(30, 40));
    }
  }
}
