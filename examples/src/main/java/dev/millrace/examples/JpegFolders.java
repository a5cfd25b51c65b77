package dev.millrace.examples;

import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;

/// Streams augmented batches from class folders, with a fifth held out. Takes the folder.
public final class JpegFolders {
  private JpegFolders() {}

  public static void main(String[] args) {
    var folder = ImageFolder.of(args[0]);
    var files = folder.files().split(0.2);
    var augment =
        Images.decoder("image").randomResizedCrop(180, 180).randomFlip().rescale(1 / 255.0);
    var plain = Images.decoder("image").resize(180, 180).rescale(1 / 255.0);

    var train = files.train().shuffleAll().map(folder.reader()).map(augment).batch(32).prefetch();
    var validation = files.validation().map(folder.reader()).map(plain).batch(32).prefetch();

    System.out.println("classes " + folder.classes());
    for (var batch : train.concatenate(validation)) {
      System.out.println(batch.get("image").shape() + " " + batch.get(ImageFolder.LABEL));
    }
  }
}
