package dev.millrace.csv;

import dev.millrace.bytes.Limit;
import dev.millrace.bytes.LineRecords;
import dev.millrace.bytes.Window;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;

/// Cuts one file into its rows of data, leaving out title rows, the header and empty rows.
final class FileRows extends LineRecords<Binding.Line> {
  private final Binding binding;
  private final byte[] header;
  private final byte separator;
  private final long firstLine;
  private final LongConsumer onDropped;
  private long dropped;

  /// Opens the rows. `onDropped` is told at the end how many empty ones there were, if any.
  FileRows(Window window, Binding binding, long line, Limit limit, LongConsumer onDropped) {
    super(window, Math.max(1, line), binding.layout.separator(), binding.layout.spaced(), limit);
    this.binding = binding;
    this.header = binding.target.length > 1 ? binding.layout.header() : new byte[0];
    this.separator = binding.layout.separator();
    this.firstLine = binding.layout.firstLine();
    this.onDropped = onDropped;
  }

  @Override
  protected void accept(byte[] text, long line, long offset, Sink<Binding.Line> sink) {
    if (line < firstLine) {
      return;
    }
    if (isEmpty(text)) {
      dropped++;
    } else if (Arrays.equals(text, header)) {
      sink.fail(
          "the header is repeated here, as if files had been joined; remove the line, or read the files apart",
          line,
          offset);
    } else {
      sink.add(new Binding.Line(text, binding), line, offset);
    }
  }

  private boolean isEmpty(byte[] text) {
    for (int i = 0; i < text.length; i++) {
      byte b = text[i];
      if (b == '"' && i + 1 < text.length && (text[i + 1] == '"' || text[i + 1] == ' ')) {
        List<String> cells = Cells.split(text, separator, binding.layout.spaced());
        return cells != null && cells.stream().allMatch(String::isBlank);
      }
      // DOS programs end a file with Ctrl-Z.
      if (b != separator && b != ' ' && b != '\t' && b != 0x1a) {
        return false;
      }
    }
    return true;
  }

  @Override
  protected void finish() {
    if (dropped > 0) {
      onDropped.accept(dropped);
    }
  }
}
