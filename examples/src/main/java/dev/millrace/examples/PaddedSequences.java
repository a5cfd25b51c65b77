package dev.millrace.examples;

import static dev.millrace.tensor.Feature.int64;

import dev.millrace.Dataset;
import dev.millrace.Enumerated;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.text.TextLines;
import java.util.List;
import java.util.stream.Collectors;

/// Turns lines of text into padded batches of word numbers. Takes a file or a glob.
public final class PaddedSequences {
  private PaddedSequences() {}

  public static void main(String[] args) {
    var tokens = int64("tokens").variableLength();
    var sentences = TextLines.read(args[0]).map(line -> List.of(line.split(" ", -1)));
    var words = Dataset.unbatch(sentences).unique().enumerate(1);
    var ids = words.stream().collect(Collectors.toMap(Enumerated::value, Enumerated::index));

    var batches =
        sentences
            .map(line -> LongTensor.wrap(line.stream().mapToLong(ids::get).toArray()))
            .map(numbers -> Row.of(tokens, numbers))
            .paddedBatch(2);

    for (var batch : batches) {
      System.out.println(batch.get(tokens));
    }
  }
}
