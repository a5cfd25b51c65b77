package dev.millrace.parquet.table;

import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.ChosenRows;
import dev.millrace.format.Table;
import dev.millrace.format.ValueRange;
import dev.millrace.parquet.footer.Footer;
import dev.millrace.parquet.snapshot.TableColumn;
import dev.millrace.parquet.snapshot.TableFile;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.LongFunction;

/// The live rows of some files of a snapshot. A block is a row group or, where there are too many
/// footers to read, a file.
final class SnapshotTable implements Table {
  private static final int WHOLE_FILE = -1;

  /// Opening a file costs about as much as decoding so many bytes, which keeps a window to few
  /// enough files.
  private static final long LEAST_FILE_BYTES = 16 << 10;

  private final SnapshotFormat snapshot;
  private final List<DataFile> files;
  private final AtomicInteger openReaders = new AtomicInteger();

  SnapshotTable(SnapshotFormat snapshot, List<DataFile> files) {
    this.snapshot = snapshot;
    this.files = files;
  }

  @Override
  public Schema schema() {
    return snapshot.sample().schema();
  }

  @Override
  public List<Block> blocks(Schema columns) {
    for (TableColumn column : snapshot.columns) {
      String name = column.field().name();
      if (!column.refusal().isEmpty()
          && columns.names().stream().anyMatch(wanted -> (wanted + ".").startsWith(name + "."))) {
        throw new DataException(
            "the column '"
                + name
                + "' has "
                + column.refusal()
                + ", which Millrace does not read; leave it out of the columns");
      }
    }
    var blocks = new ArrayList<Block>();
    if (snapshot.readsFooters) {
      snapshot.footers.forEach(
          files,
          (file, footer) -> ParquetTable.addBlocks(file, footer, columns, blocks),
          (_, failure) -> {
            throw failure;
          });
    } else {
      var sampled = new ArrayList<Block>();
      snapshot
          .sample()
          .footers()
          .forEach(footer -> ParquetTable.addBlocks(files.getFirst(), footer, columns, sampled));
      Function<TableFile, Block> estimate = likeThese(sampled);
      files.forEach(file -> blocks.add(estimate.apply(snapshot.described(file))));
    }
    blocks.replaceAll(this::withoutDeleted);
    return blocks;
  }

  private static Function<TableFile, Block> likeThese(List<Block> groups) {
    double rows = Math.max(1, groups.stream().mapToLong(Block::rows).sum());
    double plain = groups.stream().mapToLong(Block::bytes).sum() / rows;
    double stored = groups.stream().mapToLong(group -> group.costs().storedBytes()).sum() / rows;
    double decoded = groups.stream().mapToLong(group -> group.costs().decodedBytes()).sum() / rows;
    long seek =
        (long) groups.stream().mapToLong(group -> group.costs().seekBytes()).average().orElse(0);
    long held =
        (long) groups.stream().mapToLong(group -> group.costs().readerBytes()).average().orElse(0);
    return file ->
        new Block(
            file.file(),
            WHOLE_FILE,
            0,
            file.rows(),
            (long) (plain * file.rows()),
            new Block.Costs(
                (long) (stored * file.rows()),
                Math.max(LEAST_FILE_BYTES, (long) (decoded * file.rows())),
                Math.min(seek, (long) (stored * file.rows())),
                held,
                true));
  }

  private Block withoutDeleted(Block block) {
    TableFile file = snapshot.described(block.file());
    long deleted = file.deletes().count();
    return deleted == 0
        ? block
        : block.withRows(
            deleted != Block.UNKNOWN && block.rows() == file.rows()
                ? block.rows() - deleted
                : Block.UNKNOWN);
  }

  @Override
  public BlockReader read(Block block, Schema columns, long firstRow) {
    TableFile file = snapshot.described(block.file());
    Footers.Known known = snapshot.footers.of(block.file());
    List<Footer.Group> groups = known.footer().groups();
    long all = groups.stream().mapToLong(Footer.Group::rows).sum();
    if (file.rows() != Block.UNKNOWN && all != file.rows()) {
      throw new StorageException(
          block.file().path(), "it has " + all + " rows, but its table says " + file.rows(), null);
    }
    var typed =
        new Schema(
            columns.names().stream().map(name -> schema().find(name).orElseThrow()).toList());
    boolean isWhole = block.index() == WHOLE_FILE;
    LongFunction<BlockReader> opener =
        row ->
            new GroupsReader(
                file,
                known,
                snapshot.columns,
                typed,
                isWhole ? 0 : block.index(),
                isWhole ? groups.size() : block.index() + 1,
                row,
                openReaders);
    if (file.deletes().count() == 0) {
      return opener.apply(firstRow);
    }
    BitSet deleted = snapshot.deleted.of(file);
    if (file.deletes().count() != Block.UNKNOWN
        && deleted.cardinality() != file.deletes().count()) {
      throw new StorageException(
          block.file().path(),
          "its deletion vector has "
              + deleted.cardinality()
              + " rows, but its table says "
              + file.deletes().count(),
          null);
    }
    int first = Math.toIntExact(block.firstRecord());
    return new ChosenRows(
        block,
        opener,
        Math.toIntExact(isWhole ? all : groups.get(block.index()).rows()),
        row -> deleted.get(first + row) ? 0 : 1,
        firstRow);
  }

  @Override
  public ValueRange range(Block block, String column) {
    TableFile file = snapshot.described(block.file());
    if (block.index() == WHOLE_FILE || file.partition().containsKey(column)) {
      return file.range(column);
    }
    Footer footer = snapshot.footers.of(block.file()).footer();
    return footer
        .find(column)
        .map(node -> footer.range(block.index(), node))
        .orElse(ValueRange.ANY);
  }
}
