package dev.millrace.arrow;

import dev.millrace.error.DataException;
import dev.millrace.tensor.LongTensor;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.flatbuf.DictionaryBatch;
import org.apache.arrow.flatbuf.Footer;
import org.apache.arrow.flatbuf.MessageHeader;

/// Where a file's batches and dictionaries lie, and what their headers say of each field.
///
/// @param batches the offset of each
/// @param firstRows the number of each one's first row, and then that of all the rows
/// @param dictionaries for each, its offset, its id, and 1 if it adds to the one before
/// @param nulls for each field in depth-first order, whether it has any
/// @param listSizes for each field, the number of its values for each of its parent's, or -1 if
///   that is not the same in all batches
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record BatchIndex(
    long[] batches, long[] firstRows, long[] dictionaries, long[] nulls, long[] listSizes) {
  static final int DICTIONARY_NUMBERS = 3;

  private static final long MOST_ROWS = 1L << 42;

  /// Reads the header of every message, and returns what [#of] takes.
  static List<?> scan(Messages file, List<StoredField> columns) throws IOException {
    var scan = new Scan(file, columns);
    Footer footer = file.footer().orElse(null);
    if (footer != null) {
      for (int i = 0; i < footer.dictionariesLength(); i++) {
        scan.add(footer.dictionaries(i).offset());
      }
      for (int i = 0; i < footer.recordBatchesLength(); i++) {
        scan.add(footer.recordBatches(i).offset());
      }
    } else {
      // Only the mark at its end shows that a stream is whole.
      long offset = file.at(0).orElseThrow().end();
      for (Optional<Messages.Framed> next = file.at(offset);
          next.isPresent();
          next = file.at(offset)) {
        scan.add(offset, next.get());
        offset = next.get().end();
      }
      if (file.size() - offset > Long.BYTES) {
        throw new DataException(
            "more follows the end of the stream, at byte "
                + offset
                + "; give each stream a file of its own");
      }
    }
    return Stream.of(
            scan.batches.build().toArray(),
            scan.firstRows.build().toArray(),
            scan.dictionaries.build().toArray(),
            scan.nulls,
            scan.listSizes)
        .map(LongTensor::wrap)
        .toList();
  }

  static BatchIndex of(List<?> scanned) {
    List<long[]> parts = scanned.stream().map(part -> ((LongTensor) part).toArray()).toList();
    return new BatchIndex(parts.get(0), parts.get(1), parts.get(2), parts.get(3), parts.get(4));
  }

  private static final class Scan {
    final Messages file;
    final List<StoredField> columns;
    final LongStream.Builder batches = LongStream.builder();
    final LongStream.Builder firstRows = LongStream.builder().add(0);
    final LongStream.Builder dictionaries = LongStream.builder();
    final long[] nulls;
    final long[] listSizes;
    long rows;

    Scan(Messages file, List<StoredField> columns) {
      this.file = file;
      this.columns = columns;
      this.nulls = new long[(int) columns.stream().flatMap(StoredField::withDescendants).count()];
      this.listSizes = new long[nulls.length];
    }

    void add(long offset) throws IOException {
      add(offset, file.at(offset).orElseThrow());
    }

    void add(long offset, Messages.Framed framed) {
      if (framed.message().headerType() == MessageHeader.DictionaryBatch) {
        var dictionary = (DictionaryBatch) framed.message().header(new DictionaryBatch());
        dictionaries.add(offset).add(dictionary.id()).add(dictionary.isDelta() ? 1 : 0);
        return;
      }
      Body body = Body.ofRows(file, framed, columns);
      if (body.rows() > 0) {
        rows += Objects.checkIndex(body.rows(), MOST_ROWS - rows);
        batches.add(offset);
        firstRows.add(rows);
        body.places.forEach(place -> note(place, body.rows()));
      }
    }

    private void note(Body.Place place, long parents) {
      nulls[place.node()] |= place.nulls() == 0 ? 0 : 1;
      long each =
          parents > 0 && place.length() > 0 && place.length() % parents == 0
              ? place.length() / parents
              : -1;
      listSizes[place.node()] =
          listSizes[place.node()] == 0 || listSizes[place.node()] == each ? each : -1;
      place.children().forEach(child -> note(child, place.length()));
    }
  }
}
