package dev.millrace.cli.output;

import dev.millrace.error.DataException;
import dev.millrace.image.Images;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.UInt8Tensor;
import java.awt.Color;
import java.awt.Font;
import java.awt.FontMetrics;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;
import java.util.List;

/// Draws small images in a grid, each above its caption.
public final class ContactSheet {
  /// The longest side of a tile's image.
  public static final int SIDE = 128;

  private static final int GAP = 8;
  private static final int CAPTION = 18;

  /// An RGB image of at most [#SIDE] pixels each way.
  public record Tile(UInt8Tensor image, String caption) {}

  private ContactSheet() {}

  public static byte[] png(List<Tile> tiles) {
    int columns = Math.min(tiles.size(), (int) Math.ceil(Math.sqrt(2.0 * tiles.size())));
    int width = GAP + columns * (SIDE + GAP);
    int height = GAP + Math.ceilDiv(tiles.size(), columns) * (SIDE + CAPTION + GAP);
    var sheet = new BufferedImage(width, height, BufferedImage.TYPE_3BYTE_BGR);
    Graphics2D pen = sheet.createGraphics();
    pen.setColor(Color.WHITE);
    pen.fillRect(0, 0, width, height);
    pen.setColor(Color.BLACK);
    pen.setRenderingHint(
        RenderingHints.KEY_TEXT_ANTIALIASING, RenderingHints.VALUE_TEXT_ANTIALIAS_ON);
    FontMetrics metrics = font(pen);
    for (int i = 0; i < tiles.size(); i++) {
      int left = GAP + i % columns * (SIDE + GAP);
      int top = GAP + i / columns * (SIDE + CAPTION + GAP);
      Shape shape = tiles.get(i).image.shape();
      sheet
          .getRaster()
          .setDataElements(
              left + (SIDE - shape.dim(1)) / 2,
              top + SIDE - shape.dim(0),
              shape.dim(1),
              shape.dim(0),
              tiles.get(i).image.toArray());
      String caption = shorten(Terminal.printable(tiles.get(i).caption), metrics);
      pen.drawString(
          caption,
          left + (SIDE - metrics.stringWidth(caption)) / 2,
          top + SIDE + metrics.getAscent() + 2);
    }
    pen.dispose();
    return Images.encodePng(
        UInt8Tensor.wrap(
            (byte[]) sheet.getRaster().getDataElements(0, 0, width, height, null),
            height,
            width,
            3));
  }

  private static FontMetrics font(Graphics2D pen) {
    try {
      pen.setFont(new Font(Font.SANS_SERIF, Font.PLAIN, 12));
      return pen.getFontMetrics();
    } catch (RuntimeException | LinkageError | InternalError e) {
      throw new DataException(
          "the captions need a font, and none can be loaded; install one (on Debian: fontconfig and fonts-dejavu-core)",
          null,
          null,
          e);
    }
  }

  private static String shorten(String caption, FontMetrics metrics) {
    String shown = caption;
    for (int length = Math.min(caption.length(), SIDE);
        metrics.stringWidth(shown) > SIDE;
        length--) {
      shown = caption.substring(0, length) + "...";
    }
    return shown;
  }
}
