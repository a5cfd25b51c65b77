package dev.millrace.image.decode;

import java.awt.image.Raster;

/// ImageIO's JPEG reader, or TwelveMonkeys' more forgiving one in front of it.
///
/// It reads the raw raster and converts the colours itself, with libjpeg's arithmetic, because
/// ImageIO's conversion applies colour profiles that the other decoders ignore.
final class ImageIoJpeg implements JpegDecoder {
  private static final int HALF = 1 << 15;

  @Override
  public String name() {
    return "ImageIO";
  }

  @Override
  public Pixels decode(
      byte[] bytes, JpegHeader header, boolean grey, boolean fastDct, Scratch scratch) {
    if (fastDct) {
      throw new IllegalStateException(
          "the fast DCT needs libjpeg-turbo or TensorFlow, and only ImageIO is here");
    }
    Raster raster =
        ImageIoFormats.read(bytes, Decoding.Format.JPEG, reader -> reader.readRaster(0, null));
    var raw =
        new Pixels(
            (byte[]) raster.getDataElements(0, 0, header.width(), header.height(), null),
            header.height(),
            header.width(),
            raster.getNumBands());
    byte[] data = raw.data();
    if (header.luma() && grey) {
      Pixels luminance = Pixels.allocate(raw.height(), raw.width(), 1);
      for (int i = 0; i < luminance.data().length; i++) {
        luminance.data()[i] = data[3 * i];
      }
      return luminance;
    }
    boolean cmyk = raw.channels() == 4;
    int flip = cmyk ? 0xff : 0;
    for (int at = 0; header.luma() && at < data.length; at += raw.channels()) {
      int y = data[at] & 0xff;
      int blue = (data[at + 1] & 0xff) - 128;
      int red = (data[at + 2] & 0xff) - 128;
      data[at] = (byte) (Math.clamp(y + ((91881L * red + HALF) >> 16), 0, 255) ^ flip);
      data[at + 1] =
          (byte) (Math.clamp(y + ((-22554L * blue - 46802L * red + HALF) >> 16), 0, 255) ^ flip);
      data[at + 2] = (byte) (Math.clamp(y + ((116130L * blue + HALF) >> 16), 0, 255) ^ flip);
    }
    return (cmyk ? raw.cmykToRgb(header.adobe()) : raw).withChannels(grey ? 1 : 3);
  }
}
