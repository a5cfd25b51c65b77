package dev.millrace.arrow;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.ValueRange;
import dev.millrace.storage.RandomReader;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.columns.Literals;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Reads a block, one record batch after another.
final class BatchReader implements BlockReader {
  /// A request to a bucket costs about as much as this many bytes.
  private static final long REQUEST_BYTES = 512 << 10;

  /// And so do the system calls for one column of a local file.
  private static final long CALLS_BYTES = 16 << 10;

  private final ArrowFile file;
  private final Schema columns;
  private final int[] places;
  private final long end;
  private long row;
  private int batch = -1;
  private @Nullable RandomReader bytes;
  private @Nullable Decoder decoder;
  private @Nullable Body latest;

  /// Opens `columns`, which it gives in their types, at a row of the block.
  BatchReader(ArrowFile file, Block block, Schema columns, long firstRow) {
    this.file = file;
    this.columns = columns;
    this.places = columns.names().stream().mapToInt(file::placeOf).toArray();
    this.row = block.firstRecord() + firstRow;
    this.end = block.firstRecord() + block.rows();
  }

  @Override
  public @Nullable RecordBatch next(int most) throws BadRows {
    if (row >= end) {
      return null;
    }
    long[] firstRows = file.index.firstRows();
    int found = Arrays.binarySearch(firstRows, row);
    int own = found >= 0 ? found : -found - 2;
    decoder = own == batch ? decoder : null;
    batch = own;
    if (bytes == null) {
      bytes = file.file.openRandom();
    }
    for (int count = Math.clamp(firstRows[batch + 1] - row, 1, most); ; count /= 2) {
      int wanted = count;
      try {
        RecordBatch rows =
            ArrowFile.guarded(
                file.file, bytes, messages -> read(messages, row - firstRows[batch], wanted));
        row += count;
        return rows;
      } catch (StorageException e) {
        throw e;
      } catch (DataException e) {
        if (count == 1 || decoder == null) {
          row += count;
          throw new BadRows(count, new DataException(e.problem(), null, null, e));
        }
      }
    }
  }

  private RecordBatch read(Messages messages, long from, int count) throws IOException {
    if (places.length == 0) {
      return new RecordBatch(columns, count, List.of());
    }
    if (decoder == null) {
      Body body =
          Body.ofRows(
              messages, messages.at(file.index.batches()[batch]).orElseThrow(), file.columns);
      long wanted =
          IntStream.of(places)
              .filter(place -> place >= 0)
              .mapToLong(place -> body.storedBytes(body.places.get(place)))
              .sum();
      body.expect(
          wanted * count / body.rows()
              + (file.file.isRemote() ? REQUEST_BYTES : CALLS_BYTES) * places.length,
          latest);
      latest = body;
      decoder = new Decoder(body, field -> file.dictionary(field, batch, messages));
    }
    var decoded = new HashMap<Integer, Column>();
    var given = new ArrayList<Column>();
    for (int c = 0; c < places.length; c++) {
      Field field = columns.fields().get(c);
      if (places[c] >= 0 && !decoded.containsKey(places[c])) {
        decoded.put(places[c], decoder.decode(decoder.body().places.get(places[c]), from, count));
      }
      given.add(
          places[c] < 0
              ? ofFolder(field, count)
              : partOf(
                      file.columns.get(places[c]).field(),
                      requireNonNull(decoded.get(places[c])),
                      field.name())
                  .orElseThrow()
                  .cast(field));
    }
    return new RecordBatch(columns, count, given);
  }

  private static Optional<Column> partOf(Field field, Column column, String name) {
    List<Field> parts = field.parts();
    return field.name().equals(name)
        ? Optional.of(column)
        : IntStream.range(0, parts.size())
            .mapToObj(i -> partOf(parts.get(i), column.parts().get(i), name))
            .flatMap(Optional::stream)
            .findFirst();
  }

  private Column ofFolder(Field field, int count) {
    return Literals.repeated(field, ValueRange.ofFolder(file.file, field).least(), count);
  }

  @Override
  public void close() {
    try (RandomReader _ = bytes) {
      bytes = null;
      decoder = null;
      latest = null;
    } catch (IOException e) {
      throw StorageException.of(file.file.path(), "close", e);
    }
  }
}
