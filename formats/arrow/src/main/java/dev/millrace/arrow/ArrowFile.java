package dev.millrace.arrow;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.Block;
import dev.millrace.format.index.Finding;
import dev.millrace.format.table.SoftCache;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RandomReader;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.DictionaryBatch;
import org.apache.arrow.flatbuf.Footer;

/// One file or stream: its columns, and where its rows lie. It is thread-safe.
final class ArrowFile {
  /// Batches are joined into blocks of about this size.
  private static final long BLOCK_BYTES = 8 << 20;

  /// What it costs to enter a batch that is not compressed.
  private static final long SEEK_BYTES = 32 << 10;

  /// Reads some of a file.
  interface Reading<T> {
    T from(Messages file) throws IOException;
  }

  final DataFile file;
  final List<StoredField> columns;
  final BatchIndex index;

  /// The columns that can be read, with what is known of their nulls and of their lists.
  final Schema schema;

  /// The names of each labelled column's classes.
  final Map<String, List<String>> classes = new LinkedHashMap<>();

  /// For each column, its stored and its plain bytes in a row of the first batch.
  private final Map<String, double[]> rowBytes = new HashMap<>();

  private final SoftCache<List<Long>, Column> dictionaries = new SoftCache<>();
  private final boolean isStream;
  private boolean isCompressed;

  static ArrowFile open(DataFile file) {
    try (RandomReader reader = file.openRandom()) {
      return guarded(file, reader, messages -> new ArrowFile(file, messages));
    } catch (IOException e) {
      throw StorageException.of(file.path(), "read", e);
    }
  }

  /// FlatBuffers and buffers check their own bounds, so damage shows as any of several exceptions.
  static <T> T guarded(DataFile file, RandomReader reader, Reading<T> reading) {
    try {
      return reading.from(new Messages(reader, file.stat().size()));
    } catch (IOException e) {
      throw StorageException.of(file.path(), "read", e);
    } catch (StorageException | CancellationException e) {
      throw e;
    } catch (RuntimeException e) {
      throw new DataException(
          e instanceof DataException own
              ? own.problem()
              : "the file is damaged: its parts do not fit each other",
          Origin.ofFile(file.path()),
          "read Arrow",
          e);
    }
  }

  private ArrowFile(DataFile file, Messages messages) throws IOException {
    this.file = file;
    Optional<Footer> footer = messages.footer();
    this.isStream = footer.isEmpty();
    org.apache.arrow.flatbuf.Schema stored =
        footer.isPresent()
            ? footer.get().schema()
            : (org.apache.arrow.flatbuf.Schema)
                messages
                    .at(0)
                    .orElseThrow()
                    .message()
                    .header(new org.apache.arrow.flatbuf.Schema());
    List<StoredField> own = StoredField.of(stored);
    this.columns = own;
    this.index =
        BatchIndex.of(
            new Finding("Arrow batches", List.of(file))
                .orElse(
                    () -> guarded(file, messages.reader(), again -> BatchIndex.scan(again, own))));
    for (int i = 0; i < stored.customMetadataLength(); i++) {
      if ("huggingface".equals(stored.customMetadata(i).key())) {
        classes.putAll(SavedDataset.classesIn(stored.customMetadata(i).value()));
      }
    }
    this.schema = index.batches().length == 0 ? new Schema(List.of()) : sample(messages);
  }

  private Schema sample(Messages messages) throws IOException {
    Body first = Body.ofRows(messages, messages.at(index.batches()[0]).orElseThrow(), columns);
    isCompressed = first.isCompressed();
    var fields = new ArrayList<Field>();
    for (Body.Place place : first.places) {
      Field field = refined(place, messages);
      if (rowBytes.containsKey(field.name())) {
        throw new DataException("two columns are called '" + field.name() + "'");
      }
      double hidden =
          place.stored().codes() == null
              ? 0
              : dictionary(place.stored(), 0, messages).bytes()
                  / Math.max(1.0, dictionary(place.stored(), 0, messages).length());
      rowBytes.put(
          field.name(),
          new double[] {
            (double) first.storedBytes(place) / first.rows(),
            hidden + (double) first.plainBytes(place) / first.rows()
          });
      if (place.stored().foreignType().isEmpty()) {
        fields.add(
            classes.containsKey(field.name()) ? field.withRole(Field.Role.CLASS_NUMBER) : field);
      }
    }
    return new Schema(fields);
  }

  private Field refined(Body.Place place, Messages messages) {
    Field field = place.stored().field();
    ColumnType type = field.type();
    if (!place.children().isEmpty() && type.kind().isNested()) {
      int size =
          type.kind() == Kind.LIST
              ? Math.clamp(
                  index.listSizes()[place.children().getFirst().node()], 0, Integer.MAX_VALUE)
              : type.size();
      type =
          ColumnType.nested(
              type.kind(),
              size,
              place.children().stream().map(child -> refined(child, messages)).toList());
    }
    boolean hasNulls =
        index.nulls()[place.node()] != 0
            || type.kind() == Kind.NULL
            || (place.stored().codes() != null
                && dictionary(place.stored(), 0, messages).hasNulls());
    return field.withType(type).withNulls(hasNulls ? Nulls.SOME : Nulls.UNSEEN);
  }

  /// Returns a field's dictionary as it is for a batch. In a stream, a later one replaces it or
  /// adds to it.
  Column dictionary(StoredField field, int batch, Messages messages) {
    long[] all = index.dictionaries();
    var offsets = new ArrayList<Long>();
    for (int at = 0;
        at < all.length && (!isStream || all[at] < index.batches()[batch]);
        at += BatchIndex.DICTIONARY_NUMBERS) {
      if (all[at + 1] == field.dictionary()) {
        if (all[at + 2] == 0) {
          offsets.clear();
        }
        offsets.add(all[at]);
      }
    }
    return offsets.isEmpty()
        ? Column.nulls(field.field().type(), 0)
        : dictionaries.get(
            offsets,
            () ->
                RecordBatch.concatenate(
                        offsets.stream()
                            .map(offset ->
                                guarded(
                                    file,
                                    messages.reader(),
                                    _ -> valuesAt(offset, field, batch, messages)))
                            .toList())
                    .column(0));
  }

  private RecordBatch valuesAt(long offset, StoredField field, int batch, Messages messages)
      throws IOException {
    Messages.Framed framed = messages.at(offset).orElseThrow();
    var body =
        new Body(
            messages,
            framed,
            ((DictionaryBatch) framed.message().header(new DictionaryBatch())).data(),
            List.of(field.inDictionary()));
    body.expect(framed.end() - framed.body(), null);
    return Decoder.alone(
        new Decoder(body, inner -> dictionary(inner, batch, messages))
            .decode(body.places.getFirst(), 0, body.rows()));
  }

  /// Returns the place of the column that has, or is, the part with a name, or -1.
  int placeOf(String name) {
    return IntStream.range(0, columns.size())
        .filter(c -> columns.get(c).field().name().equals(name))
        .findFirst()
        .orElseGet(() ->
            IntStream.range(0, columns.size())
                .filter(c ->
                    name.startsWith(columns.get(c).field().name() + ".")
                        && new Schema(List.of(columns.get(c).field())).find(name).isPresent())
                .findFirst()
                .orElse(-1));
  }

  /// A block's index is the number of its first batch.
  List<Block> blocks(Schema wanted) {
    List<double[]> sizes =
        wanted.names().stream()
            .mapToInt(this::placeOf)
            .filter(place -> place >= 0)
            .distinct()
            .mapToObj(place -> rowBytes.get(columns.get(place).field().name()))
            .filter(Objects::nonNull)
            .toList();
    double stored = sizes.stream().mapToDouble(size -> size[0]).sum();
    double plain = sizes.stream().mapToDouble(size -> size[1]).sum() + wanted.fields().size();
    long[] starts = index.batches();
    var blocks = new ArrayList<Block>();
    for (int first = 0, end = 1; first < starts.length; first = end++) {
      while (end < starts.length && starts[end] - starts[first] < BLOCK_BYTES) {
        end++;
      }
      long rows = index.firstRows()[end] - index.firstRows()[first];
      long inBatch = rows / (end - first);
      blocks.add(
          new Block(
              file,
              first,
              index.firstRows()[first],
              rows,
              (long) (plain * rows),
              new Block.Costs(
                  (long) (stored * rows),
                  (long) (plain * rows),
                  isCompressed
                      ? (long) (stored * inBatch)
                      : Math.min((long) (stored * inBatch), SEEK_BYTES * sizes.size()),
                  isCompressed ? (long) (plain * inBatch) : 0,
                  true)));
    }
    return blocks;
  }
}
