package dev.millrace.loader.tokens;

import dev.millrace.engine.chunk.Source;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.table.BlockScan;
import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/// The slabs of blocks that are read from their start, as compressed files are. How many a block
/// has is known only at its end.
record StreamedSlabs(
    DocumentColumns columns,
    BlockScan scan,
    Function<DataFile, LongPredicate> sides,
    long slabBytes)
    implements Slabs {
  /// A slab ends after a multiple of so many rows.
  private static final int ROWS_AT_ONCE = 16;

  /// What a row is taken to have, if its reader does not count bytes.
  private static final int USUAL_ROW_BYTES = 512;

  /// Text is about so many times larger than its compressed file.
  private static final int USUAL_EXPANSION = 3;

  @Override
  public String id() {
    return "streams(" + units() + ", " + slabBytes + ")";
  }

  @Override
  public int units() {
    return scan.blocks().size();
  }

  @Override
  public long bytesOf(int unit) {
    Block.Costs costs = scan.blocks().get(unit).costs();
    return 1 + costs.decodedBytes() * (costs.canSeek() ? 1 : USUAL_EXPANSION);
  }

  @Override
  public boolean isStreamed() {
    return true;
  }

  @Override
  public List<DataFile> filesOf(int unit) {
    return List.of(scan.blocks().get(unit).file());
  }

  @Override
  public String idOf(int unit) {
    return "stream " + scan.blocks().get(unit).index() + " in " + slabBytes;
  }

  @Override
  public Reader open(int unit) {
    return new Stream(scan.blocks().get(unit));
  }

  private final class Stream implements Reader {
    private final Block block;
    private final Source source;
    private final LongPredicate keeps;
    private @Nullable BlockReader reader;
    private int next;
    private long rows;
    private long bytes;
    private boolean hasEnded;

    Stream(Block block) {
      this.block = block;
      this.source = scan.sourceOf(block.file());
      this.keeps = sides.apply(block.file());
    }

    @Override
    public Documents read(int number) {
      for (; next < number && !hasEnded; next++) {
        var _ = slab(_ -> false);
      }
      next++;
      return hasEnded ? new Documents(columns) : slab(keeps);
    }

    private Documents slab(LongPredicate wanted) {
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException("the iterator is closed");
      }
      BlockReader open = reader != null ? reader : scan.table().read(block, columns.stored, 0);
      reader = open;
      var documents = new Documents(columns);
      for (long end = bytes + slabBytes; bytes < end && !hasEnded; ) {
        long passed =
            documents.addFrom(
                open,
                ROWS_AT_ONCE - rows % ROWS_AT_ONCE,
                block.firstRecord() + rows,
                wanted,
                number -> source.origin(number, 0));
        rows += passed;
        hasEnded = passed == 0;
        bytes =
            rows % ROWS_AT_ONCE != 0
                ? bytes
                : open.bytesRead() > 0 ? open.bytesRead() : rows * USUAL_ROW_BYTES;
      }
      documents.isLast = hasEnded;
      if (hasEnded) {
        close();
      }
      return documents;
    }

    @Override
    public void close() {
      if (reader != null) {
        reader.close();
        reader = null;
      }
    }
  }
}
