package dev.millrace.examples;

import static dev.millrace.Parallelism.AUTOTUNE;

import dev.millrace.Dataset;
import dev.millrace.InputContext;
import dev.millrace.RandomAccessSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/// Shuffles, shards and resumes a source of its own. Takes a folder of `0.txt`, `1.txt` and so on,
/// and their number.
public final class OwnSource {
  private OwnSource() {}

  record Notes(Path folder, long size) implements RandomAccessSource<String> {
    @Override
    public String get(long index) throws IOException {
      return Files.readString(folder.resolve(index + ".txt"));
    }

    @Override
    public String fingerprint() {
      return "notes, version 1";
    }
  }

  public static void main(String[] args) {
    var notes = new Notes(Path.of(args[0]), Long.parseLong(args[1]));
    var batches = Dataset.fromSource(notes, AUTOTUNE).globalShuffle().batch(4);
    var mine = new InputContext(0, 2).share(batches); // worker 0 of 2

    try (var first = mine.iterator();
        var resumed = mine.iterator()) {
      System.out.println(first.next().batch());
      resumed.restore(first.checkpoint());
      resumed.forEachRemaining(share -> System.out.println(share.batch()));
    }
  }
}
