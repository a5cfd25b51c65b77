package dev.millrace.examples;

import static dev.millrace.tensor.Feature.int64;

import dev.millrace.csv.Csv;
import java.util.Arrays;

/// Shows batches of a CSV file whose types are inferred, as `make_csv_dataset` does. Takes the file
/// and the name of its label column.
public final class InferredCsv {
  private InferredCsv() {}

  public static void main(String[] args) {
    var label = int64(args[1]);
    var batches = Csv.read(args[0]).shuffle(10_000).batch(5);

    var batch = batches.first();
    for (String name : batch.names()) {
      System.out.println(name + ": " + batch.get(name));
    }
    System.out.println("labels " + Arrays.toString(batch.get(label).toArray()));
  }
}
