package dev.millrace.cli;

import dev.millrace.format.ImageSize;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;

/// Reads a size on the command line: `224`, or `HEIGHTxWIDTH`.
final class ImageSizeConverter implements CommandLine.ITypeConverter<ImageSize> {
  @Override
  public ImageSize convert(String text) {
    Matcher size = Pattern.compile("([1-9]\\d{0,3})(?:[x,]([1-9]\\d{0,3}))?").matcher(text);
    if (!size.matches()) {
      throw new CommandLine.TypeConversionException(
          "'" + text + "' is not a size such as 224 or 240x320");
    }
    return new ImageSize(
        Integer.parseInt(size.group(1)),
        Integer.parseInt(size.group(size.group(2) == null ? 1 : 2)));
  }
}
