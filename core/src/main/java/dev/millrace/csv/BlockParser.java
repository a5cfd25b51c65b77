package dev.millrace.csv;

import dev.millrace.codec.bytes.Encodings;
import dev.millrace.tensor.ColumnBuilder;
import java.util.List;

/// Parses the rows of one batch column by column, a [RowBlock] at a time.
///
/// The cells of one column have one type and a like length, and those of different rows do not
/// depend on each other. So the processor predicts the loop, and works on several cells at once.
final class BlockParser {
  private final RowParser parser;
  private final ColumnBuilder[] columns;
  private final RowBlock block = new RowBlock();
  private final byte[][] texts = new byte[RowBlock.MOST_ROWS][];

  /// Keeps the compiler from dropping the reads that only touch.
  @SuppressWarnings("UnusedVariable")
  private int touched;

  BlockParser(RowParser parser, ColumnBuilder[] columns) {
    this.parser = parser;
    this.columns = columns;
  }

  /// Writes each line into the row of its number.
  void write(List<? extends Binding.Line> lines) {
    var left = new int[RowBlock.MOST_ROWS];
    for (int done = 0; done < lines.size(); done += left.length) {
      int pending = Math.min(left.length, lines.size() - done);
      for (int i = 0; i < pending; i++) {
        left[i] = done + i;
      }
      touch(lines, done, pending);
      while (pending > 0) {
        pending = writeLikeFirst(lines, left, pending);
      }
    }
  }

  /// After a shuffle, each line is several cache misses. In short loops they overlap.
  private void touch(List<? extends Binding.Line> lines, int first, int count) {
    for (int i = 0; i < count; i++) {
      texts[i] = lines.get(first + i).text;
    }
    int sum = 0;
    for (int i = 0; i < count; i++) {
      byte[] text = texts[i];
      int length = text.length;
      sum +=
          length == 0
              ? 0
              : text[length - 1]
                  + text[length >> 2]
                  + text[length >> 1]
                  + text[length - 1 - (length >> 2)];
    }
    touched = sum;
  }

  /// Of the first `count` lines that `left` names, writes those that are laid out like the first.
  /// It moves the others to the front of `left`, and returns their number.
  private int writeLikeFirst(List<? extends Binding.Line> lines, int[] left, int count) {
    Binding binding = lines.get(left[0]).binding;
    boolean linedUp = binding.layout.dialect().isPadding(binding.layout.dialect().separator());
    int others = 0;
    for (int i = 0; i < count; i++) {
      Binding.Line line = lines.get(left[i]);
      if (!line.binding.shape.equals(binding.shape)) {
        left[others++] = left[i];
      } else if (linedUp || line.text.length > RowBlock.LONGEST_ROW) {
        parser.write(line, columns, left[i]);
      } else {
        block.add(line, left[i]);
        if (block.isFull()) {
          writeBlock(binding);
        }
      }
    }
    if (block.count > 0) {
      writeBlock(binding);
    }
    return others;
  }

  private void writeBlock(Binding binding) {
    Dialect dialect = binding.layout.dialect();
    block.copy(dialect.separator(), binding.readers.length);
    if (parser.hasText() && !Encodings.isUtf8(block.bytes, block.length())) {
      // The wrong bytes may lie in a column that is not asked for.
      for (int i = 0; i < block.count; i++) {
        parser.write(block.lines[i], columns, block.rows[i]);
      }
    } else {
      for (int c = 0; c < binding.readers.length; c++) {
        if (dialect.spaced()) {
          block.skipSpaces();
        }
        writeColumn(binding.readers[c], c);
      }
      for (int i = 0; i < block.count; i++) {
        if (block.overrun(i) != 0 || binding.folderValues.length > 0) {
          parser.finishRow(block.lines[i], block.place(i), columns, block.rows[i]);
        }
      }
    }
    block.count = 0;
  }

  private void writeColumn(ColumnReader reader, int column) {
    int i = reader.readUsual(block, 0, columns);
    while (i < block.count) {
      block.moveTo(
          i, parser.writeCell(block.lines[i], column, block.place(i), columns, block.rows[i]));
      i = reader.readUsual(block, i + 1, columns);
    }
  }
}
