package dev.millrace.parquet.table;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.format.Block;
import dev.millrace.format.table.SoftCache;
import dev.millrace.parquet.snapshot.Deletes;
import dev.millrace.parquet.snapshot.TableFile;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.RecordBatch;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Finds the deleted rows of a table's files, and keeps them while there is room. It is
/// thread-safe.
final class DeletedRows {
  private final SoftCache<DataFile, BitSet> ofFiles = new SoftCache<>();
  private final SoftCache<DataFile, Set<Object>> keys = new SoftCache<>();

  /// Returns the numbers of a file's deleted rows.
  BitSet of(TableFile file) {
    return ofFiles.get(file.file(), () -> find(file));
  }

  private BitSet find(TableFile file) {
    var deleted = new BitSet();
    file.deletes()
        .positions()
        .get()
        .forEach(row -> {
          if (row < 0
              || row
                  >= (file.rows() == Block.UNKNOWN
                      ? Integer.MAX_VALUE
                      : Math.min(Integer.MAX_VALUE, file.rows()))) {
            throw new DataException(
                "its table deletes row " + row + ", which it does not have",
                Origin.ofFile(file.file().path()),
                null,
                null);
          }
          deleted.set((int) row);
        });
    file.deletes().byValue().stream()
        .collect(Collectors.groupingBy(Deletes.ByValue::keys))
        .forEach((columns, deletes) -> {
          List<Set<Object>> sets =
              deletes.stream().map(each -> keys.get(each.file(), () -> keysIn(each))).toList();
          var row = new AtomicInteger();
          SnapshotFormat.rowsOf(file, columns)
              .forEachRemaining(batch ->
                  keysOf(batch)
                      .forEachOrdered(key -> {
                        int number = row.getAndIncrement();
                        if (sets.stream().anyMatch(set -> set.contains(key))) {
                          deleted.set(number);
                        }
                      }));
        });
    return deleted;
  }

  private static Set<Object> keysIn(Deletes.ByValue deletes) {
    var all = new HashSet<Object>();
    SnapshotFormat.rowsOf(deletes.file(), deletes.keys())
        .forEachRemaining(batch -> keysOf(batch).forEach(all::add));
    return all;
  }

  private static Stream<Object> keysOf(RecordBatch batch) {
    List<Column> columns = batch.columns();
    return IntStream.range(0, batch.rows())
        .mapToObj(row -> columns.stream().map(column -> comparable(column.get(row))).toList());
  }

  /// A null equals a null.
  private static Object comparable(@Nullable Object value) {
    return switch (value) {
      case null -> Optional.empty();
      case byte[] bytes -> ByteBuffer.wrap(bytes);
      case Map<?, ?> struct -> struct.values().stream().map(DeletedRows::comparable).toList();
      default -> value;
    };
  }
}
