package dev.millrace.parquet.footer;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toSet;

import dev.millrace.codec.bytes.Content;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.ValueRange;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RandomReader;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;

/// What the end of a Parquet file says. Row groups with no rows are left out.
///
/// @param columns by name. Two that have one name are both left out.
/// @param twice the names of those
public record Footer(
    Map<String, Node> columns, Set<String> twice, int leafCount, List<Group> groups) {
  private static final Pattern CLASS_LABEL =
      Pattern.compile("\"([^\"]*+)\": ?\\{[^{}]*?\"_type\": ?\"ClassLabel\"");

  /// A footer takes about ten times its size while it is parsed.
  private static final long LARGEST = Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 32);

  /// The footer's length, and the magic number.
  private static final int TRAILER = 8;

  /// So much is read before the footer's length is known. For a narrow file it saves a request.
  private static final int FIRST_READ = 8 << 10;

  /// Keeps sums of counts from overflowing.
  private static final long MOST_VALUES = 1L << 42;

  /// One row group.
  ///
  /// @param chunks one for each leaf of the schema
  public record Group(long rows, List<ChunkPlace> chunks) {}

  /// Reads the footer of `file`.
  ///
  /// @throws DataException that names the file
  public static Footer read(DataFile file) {
    try (RandomReader reader = file.openRandom()) {
      return of(parse(bytesOf(file, reader)), file.stat().size());
    } catch (IOException e) {
      throw StorageException.of(file.path(), "read", e);
    } catch (DataException e) {
      throw e instanceof StorageException
          ? e
          : new DataException(
              e.problem(), Origin.ofFile(file.path()), "read Parquet", e.getCause());
    }
  }

  private static byte[] bytesOf(DataFile file, RandomReader reader) throws IOException {
    long size = file.stat().size();
    if (size < TRAILER + Integer.BYTES) {
      throw new DataException(
          size == 0 ? "the file is empty" : "the file is too short to be Parquet");
    }
    var tail = new byte[(int) Math.min(size, FIRST_READ)];
    reader.read(size - tail.length, tail);
    String magic = new String(tail, tail.length - Integer.BYTES, Integer.BYTES, ISO_8859_1);
    if (!magic.equals("PAR1")) {
      if (tail.length == size) {
        Content.refusalOf(tail)
            .ifPresent(refusal -> {
              throw new DataException(refusal);
            });
      }
      throw new DataException(
          magic.equals("PARE")
              ? "the file is encrypted, which Millrace does not read"
              : "the file does not end as Parquet does. It is cut short, still being written, compressed as a whole, or of another format");
    }
    long length =
        Integer.toUnsignedLong(
            ByteBuffer.wrap(tail).order(LITTLE_ENDIAN).getInt(tail.length - TRAILER));
    if (length > LARGEST) {
      throw new DataException(
          "the footer has "
              + length
              + " bytes, and the limit is "
              + LARGEST
              + " (256 MiB, or 1/32 of -Xmx); if it is valid, write fewer row groups to a file");
    }
    if (length > size - TRAILER) {
      throw new DataException("the footer is damaged: it would be longer than the file");
    }
    if (length + TRAILER <= tail.length) {
      return Arrays.copyOfRange(tail, tail.length - TRAILER - (int) length, tail.length - TRAILER);
    }
    var bytes = new byte[(int) length];
    reader.read(size - TRAILER - length, bytes);
    return bytes;
  }

  private static FileMetaData parse(byte[] bytes) {
    try {
      return Util.readFileMetaData(new ByteArrayInputStream(bytes), Math.max(1, bytes.length));
    } catch (IOException | RuntimeException | StackOverflowError e) {
      throw new DataException("the footer is damaged", null, null, e);
    }
  }

  private static Footer of(FileMetaData data, long size) {
    var notes = new HashMap<String, String>();
    Stream.ofNullable(data.key_value_metadata)
        .flatMap(List::stream)
        .filter(note -> note.value != null)
        .forEach(note -> notes.put(note.key, note.value));
    var tree =
        new SchemaTree(
            data.schema,
            notes.keySet().stream().anyMatch(key -> key.startsWith("org.apache.spark")));
    List<Node> stored = tree.read();
    List<Group> groups =
        data.row_groups.stream()
            .filter(group -> group.num_rows != 0)
            .map(group ->
                new Group(group.num_rows, group.columns.stream().map(ChunkPlace::of).toList()))
            .toList();
    for (Group group : groups) {
      if (group.rows < 0
          || group.rows > MOST_VALUES
          || group.chunks.size() != tree.leaves
          || group.chunks.stream()
              .anyMatch(chunk ->
                  chunk.start() < 0
                      || chunk.end() < chunk.start()
                      || chunk.end() > size
                      || chunk.values() < 0
                      || chunk.values() > MOST_VALUES
                      || chunk.plainBytes() < 0
                      || chunk.plainBytes() > MOST_VALUES)) {
        throw new DataException(
            "the footer is damaged: a row group does not fit the schema or the file");
      }
    }
    Set<String> classes =
        CLASS_LABEL
            .matcher(notes.getOrDefault("huggingface", ""))
            .results()
            .map(found -> found.group(1))
            .collect(toSet());
    var columns = new LinkedHashMap<String, Node>();
    var twice = new HashSet<String>();
    for (Node node :
        notes.containsKey(ArrowNote.KEY)
            ? ArrowNote.refine(stored, notes.get(ArrowNote.KEY))
            : stored) {
      Node known = withStatistics(node, groups, groups.stream().mapToLong(Group::rows).sum());
      String name = node.field().name();
      if (columns.put(
              name,
              classes.contains(name)
                  ? known.withField(known.field().withRole(Field.Role.CLASS_NUMBER))
                  : known)
          != null) {
        twice.add(name);
      }
    }
    columns.keySet().removeAll(twice);
    return new Footer(columns, twice, tree.leaves, groups);
  }

  /// Notes where the counts show no nulls, and lists that may all have one length.
  private static Node withStatistics(Node stored, List<Group> groups, long rows) {
    Node node =
        stored.leaf() != null
            ? stored
            : stored.withChildren(
                stored.children().stream()
                    .map(child -> withStatistics(child, groups, rows))
                    .toList());
    Leaf full =
        node.leaves()
            .filter(leaf ->
                groups.stream().allMatch(group -> group.chunks.get(leaf.index()).nulls() == 0))
            .findFirst()
            .orElse(null);
    Field field = node.field();
    if (full != null && field.nulls() == Nulls.SOME) {
      field = field.withNulls(Nulls.UNSEEN);
    }
    Leaf first = node.leaves().findFirst().orElseThrow();
    if (rows > 0 && field.type().kind() == Kind.LIST && first.maxRepetition() == 1) {
      long length = groups.getFirst().chunks.get(first.index()).values() / groups.getFirst().rows;
      boolean even =
          length <= Integer.MAX_VALUE
              && groups.stream()
                  .allMatch(group ->
                      group.chunks.get(first.index()).values() == length * group.rows
                          && group.chunks.get(first.index()).nulls() <= 0);
      field =
          even
              ? field.withType(ColumnType.nested(Kind.LIST, (int) length, field.type().children()))
              : field;
    }
    return node.withField(field);
  }

  /// Returns a column, or the part of one that a name such as `parent.child` means.
  public Optional<Node> find(String name) {
    return Node.find(columns, name);
  }

  /// Estimates the heap that this takes.
  public long bytes() {
    return 176L * (groups.size() + 3) * (leafCount + 1);
  }

  /// Returns what a row group's statistics say of a column that is in no list.
  public ValueRange range(int group, Node column) {
    Leaf leaf = column.leaf();
    if (leaf == null || leaf.isList()) {
      return ValueRange.ANY;
    }
    ChunkPlace chunk = groups.get(group).chunks.get(leaf.index());
    return chunk
        .bounds()
        .range(
            leaf,
            column.type(),
            chunk.nulls() != 0 && leaf.maxDefinition() > 0,
            chunk.nulls() != chunk.values());
  }
}
