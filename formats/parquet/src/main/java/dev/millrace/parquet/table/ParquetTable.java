package dev.millrace.parquet.table;

import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.Table;
import dev.millrace.format.ValueRange;
import dev.millrace.parquet.footer.ChunkPlace;
import dev.millrace.parquet.footer.Footer;
import dev.millrace.parquet.footer.Leaf;
import dev.millrace.parquet.footer.Node;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/// Parquet files as a table, whose blocks are their row groups. A file may have its columns in any
/// order, and may lack some.
final class ParquetTable implements Table {
  private final List<DataFile> files;
  private final Footers footers = new Footers(UnaryOperator.identity());
  private final AtomicInteger openReaders = new AtomicInteger();
  private final Map<Schema, Schema> storedTypes = new ConcurrentHashMap<>();
  private @Nullable MergedSchema merged;

  ParquetTable(List<DataFile> files) {
    this.files = files;
  }

  private synchronized MergedSchema merged() {
    if (merged == null) {
      merged = new MergedSchema(files, footers);
    }
    return merged;
  }

  @Override
  public Schema schema() {
    return merged().schema;
  }

  @Override
  public List<Block> blocks(Schema columns) {
    columns.fields().forEach(merged()::requireReadable);
    var blocks = new ArrayList<Block>();
    footers.forEach(
        files,
        (file, footer) -> addBlocks(file, footer, columns, blocks),
        (file, _) ->
            blocks.add(Block.of(file, 0, 0, 1, 1))); // A damaged footer counts as one bad row.
    return blocks;
  }

  static void addBlocks(DataFile file, Footer footer, Schema columns, List<Block> blocks) {
    List<Leaf> leaves =
        columns.names().stream()
            .flatMap(name -> footer.find(name).stream())
            .flatMap(Node::leaves)
            .toList();
    long first = 0;
    for (int index = 0; index < footer.groups().size(); index++) {
      Footer.Group group = footer.groups().get(index);
      long decoded = 0;
      long stored = 0;
      long hidden = 0;
      double seek = 0;
      double held = 0;
      for (Leaf leaf : leaves) {
        ChunkPlace chunk = group.chunks().get(leaf.index());
        // Only their own levels say how many rows of lists the pages before a row hold, unless the
        // file lists them.
        boolean mustScan =
            leaf.isList() && chunk.offsetIndexBytes() == 0 && !chunk.pages().countRows();
        decoded += chunk.decodedBytes();
        hidden += Math.max(0, chunk.stringBytes() - chunk.decodedBytes());
        stored += chunk.storedBytes();
        seek +=
            chunk.storedBytes() * (mustScan ? Math.max(0.5, chunk.heldShare()) : chunk.heldShare());
        held += chunk.plainBytes() * chunk.heldShare() * 1.5;
      }
      // A row's bytes decide the order of `blockShuffle`, so this sum must not change.
      long rowBytes =
          decoded / group.rows() + 4L * Math.max(leaves.size(), columns.fields().size());
      blocks.add(
          new Block(
              file,
              index,
              first,
              group.rows(),
              rowBytes * group.rows(),
              new Block.Costs(
                  stored, rowBytes * group.rows() + hidden, (long) seek, (long) held, true)));
      first += group.rows();
    }
  }

  @Override
  public BlockReader read(Block block, Schema columns, long firstRow) {
    try {
      Schema stored =
          storedTypes.computeIfAbsent(
              columns,
              wanted -> new Schema(wanted.fields().stream().map(merged()::stored).toList()));
      return new GroupReader(block, footers.of(block.file()), stored, firstRow, openReaders);
    } catch (StorageException e) {
      throw e;
    } catch (DataException damage) {
      var reported = new AtomicBoolean(firstRow > 0);
      return _ -> {
        if (!reported.getAndSet(true)) {
          throw new BadRows(1, damage);
        }
        return null;
      };
    }
  }

  @Override
  public boolean mayHaveAnyOf(DataFile file, List<String> columns) {
    try {
      Footer footer = footers.of(file).footer();
      return footer.groups().isEmpty()
          || columns.stream()
              .anyMatch(
                  name -> footer.find(name).isPresent() || file.partitions().containsKey(name));
    } catch (DataException _) {
      return true; // Its reader says what is wrong.
    }
  }

  @Override
  public ValueRange range(Block block, String column) {
    try {
      Footer footer = footers.of(block.file()).footer();
      return footer
          .find(column)
          .map(node -> footer.range(block.index(), node))
          .orElseGet(() -> ValueRange.ofFolder(block.file(), schema().find(column).orElseThrow()));
    } catch (DataException _) {
      return ValueRange.ANY; // Its reader says what is wrong.
    }
  }
}
