package dev.millrace.examples;

import static dev.millrace.Parallelism.AUTOTUNE;

import dev.millrace.Dataset;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;

/// Writes class folders as TFRecord shards, and reads them back. Takes the folder and a new one.
public final class ImageRecords {
  private ImageRecords() {}

  public static void main(String[] args) {
    var rows = ImageFolder.of(args[0]).dataset().shuffleAll();
    TfRecords.shards(args[1] + "/images").count(4).write(rows.map(Examples::toBytes));

    var batches =
        Dataset.listFiles(args[1] + "/images-*.tfrecord")
            .interleave(TfRecords::read, AUTOTUNE)
            .map(Examples.parser(ImageFolder.IMAGE, ImageFolder.LABEL))
            .map(Images.decoder("image").resize(224, 224).rescale(1 / 255.0))
            .batch(32)
            .prefetch();

    for (var batch : batches) {
      System.out.println(batch.get("image").shape());
    }
  }
}
