package dev.millrace.examples;

import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;

/// Decodes a folder of images once, and says what limits the rate.
public final class FindBottleneck {
  private FindBottleneck() {}

  public static void main(String[] args) {
    var batches =
        ImageFolder.of(args[0]).dataset().map(Images.decoder("image").resize(224, 224)).batch(32);
    System.out.println(batches.explain());
    try (var pass = batches.iterator()) {
      pass.forEachRemaining(_ -> {});
      System.out.println(pass.statistics());
    }
  }
}
