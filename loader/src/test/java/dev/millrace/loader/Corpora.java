package dev.millrace.loader;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.Share;
import dev.millrace.engine.random.Keys;
import dev.millrace.operator.Step;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/// Writes seeded documents, and reads the batches that are made of them. Token `i` of document `n`
/// is `1000 * (n + 1) + i`.
final class Corpora {
  static final long SEPARATOR = 7;

  /// How many documents have been tokenised.
  static final AtomicLong TOKENISED = new AtomicLong();

  /// A text names its document and its length.
  static final Function<Row, Row> TOKENIZER =
      Step.of(
          "tokenize",
          "by name",
          false,
          row -> {
            String[] parts =
                new String(((BytesTensor) row.get("text")).toList().getFirst(), UTF_8)
                    .split("-", -1);
            TOKENISED.incrementAndGet();
            return row.without("text")
                .with(
                    Feature.int64("tokens").variableLength(),
                    LongTensor.wrap(
                        ofOne(Long.parseLong(parts[0]), Integer.parseInt(parts[1])).toArray()));
          });

  private Corpora() {}

  static int lengthOf(long document) {
    return 1 + Keys.below(Keys.of(5), document, 50);
  }

  private static LongStream ofOne(long document, int length) {
    return LongStream.range(0, length).map(place -> 1000 * (document + 1) + place);
  }

  static List<Long> tokensOf(long first, int documents) {
    return LongStream.range(first, first + documents)
        .flatMap(document -> ofOne(document, lengthOf(document)))
        .boxed()
        .toList();
  }

  /// Returns rows of `id`, `label` and `text`, whose text takes about four bytes for a token.
  static List<String> lines(long first, int documents) {
    return LongStream.range(first, first + documents)
        .mapToObj(n -> n + ",0," + n + "-" + lengthOf(n) + "-" + "x".repeat(3 * lengthOf(n)))
        .toList();
  }

  /// Writes JSON Lines with blank lines and both kinds of line end, and returns their folder.
  static String json(Path folder, List<String> lines, int files) throws IOException {
    Files.createDirectories(folder);
    for (int file = 0; file < files; file++) {
      Files.writeString(
          folder.resolve(file + ".jsonl"),
          lines.subList(lines.size() * file / files, lines.size() * (file + 1) / files).stream()
              .map(line ->
                  "{\"id\": %s, \"label\": %s, \"text\": \"%s\"}"
                          .formatted((Object[]) line.split(",", -1))
                      + List.of("\n", "\r\n", "\n\n").get(line.length() % 3))
              .collect(joining()));
    }
    return folder.toString();
  }

  /// Writes Megatron's two files, with two sequences in each document, and returns the `.bin`.
  static String megatron(Path folder, int documents) throws IOException {
    List<Long> tokens = tokensOf(0, documents);
    ByteBuffer data = ByteBuffer.allocate(4 * tokens.size()).order(LITTLE_ENDIAN);
    tokens.forEach(token -> data.putInt(token.intValue()));
    ByteBuffer index =
        ByteBuffer.allocate(42 + 32 * documents)
            .order(LITTLE_ENDIAN)
            .put("MMIDIDX\0\0".getBytes(UTF_8))
            .putLong(1)
            .put((byte) 4)
            .putLong(2L * documents)
            .putLong(documents + 1L);
    int[] sizes =
        IntStream.range(0, 2 * documents)
            .map(sequence -> sequence % 2 == 0 ? 1 : lengthOf(sequence / 2) - 1)
            .toArray();
    IntStream.of(sizes).forEach(index::putInt);
    long offset = 0;
    for (int size : sizes) {
      index.putLong(offset);
      offset += 4L * size;
    }
    LongStream.rangeClosed(0, documents).forEach(document -> index.putLong(2 * document));
    Files.write(folder.resolve("corpus.idx"), index.array());
    return Files.write(folder.resolve("corpus.bin"), data.array()).toString();
  }

  /// One global batch: each row's tokens, and how many count.
  record Global(List<List<Long>> rows, long tokens) {}

  static List<List<Long>> rowsOf(Batch<Row> batch, String column) {
    RecordBatch columns = batch.columns().orElseThrow();
    Column lists = columns.column(columns.schema().indexOf(column));
    return IntStream.range(0, batch.size())
        .mapToObj(row -> ((List<?>) lists.get(row)).stream().map(Long.class::cast).toList())
        .toList();
  }

  /// Returns the global batches that some ranks make together, in an epoch or from a state.
  static List<Global> together(Dataset<Batch<Row>> batches, int ranks, long epoch, byte[] state) {
    var all = new ArrayList<Global>();
    for (int rank = 0; rank < ranks; rank++) {
      try (DatasetIterator<Share<Row>> pass = Passes.share(batches, rank, ranks).iterator(epoch)) {
        if (state != null) {
          pass.restore(InputCheckpoint.fromBytes(state));
        }
        for (int step = 0; pass.hasNext(); step++) {
          Batch<Row> own = pass.next().batch();
          if (rank == 0) {
            all.add(new Global(new ArrayList<>(), own.globalTokens().orElseThrow()));
          }
          assertThat(own.globalTokens()).hasValue(all.get(step).tokens);
          all.get(step).rows.addAll(rowsOf(own, "tokens"));
        }
      }
    }
    return all;
  }

  static List<Global> alone(Dataset<Batch<Row>> batches, long epoch) {
    return together(batches, 1, epoch, null);
  }

  /// Returns the documents' own tokens, in the order of the batches.
  static List<Long> tokensIn(List<Global> batches) {
    return batches.stream()
        .flatMap(batch -> batch.rows.stream())
        .flatMap(List::stream)
        .filter(token -> token > SEPARATOR)
        .toList();
  }
}
