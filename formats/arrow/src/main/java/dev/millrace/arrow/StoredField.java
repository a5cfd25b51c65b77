package dev.millrace.arrow;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.error.DataException;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.flatbuf.DictionaryEncoding;
import org.apache.arrow.flatbuf.Endianness;
import org.apache.arrow.flatbuf.Type;
import org.jspecify.annotations.Nullable;

/// A column as a file describes it.
///
/// @param field its name, and the type that it is read in
/// @param layout Arrow's number for its type
/// @param width the bytes of a stored value, or of an offset
/// @param codes how the numbers in its dictionary are stored, or null if it has none
/// @param dictionary the id of that
record StoredField(
    Field field,
    byte layout,
    int width,
    List<StoredField> children,
    @Nullable StoredField codes,
    long dictionary,
    int buffers) {
  private static final int DEEPEST = 100;
  private static final int MOST_FIELDS = 100_000;

  /// Reads a schema's columns.
  static List<StoredField> of(org.apache.arrow.flatbuf.Schema schema) {
    if (schema.endianness() != Endianness.Little) {
      throw new DataException("the file is big-endian, which Millrace does not read");
    }
    return all(schema.fieldsLength(), schema::fields, 0, new AtomicLong());
  }

  private static List<StoredField> all(
      int length, IntFunction<org.apache.arrow.flatbuf.Field> fields, int depth, AtomicLong count) {
    if ((depth == DEEPEST && length > 0)
        || count.addAndGet(Integer.toUnsignedLong(length)) > MOST_FIELDS) {
      throw new DataException(
          "the schema is past the limit of "
              + DEEPEST
              + " levels, or of "
              + MOST_FIELDS
              + " fields");
    }
    return IntStream.range(0, length).mapToObj(i -> of(fields.apply(i), depth, count)).toList();
  }

  private static StoredField of(
      org.apache.arrow.flatbuf.Field stored, int depth, AtomicLong count) {
    List<StoredField> children = all(stored.childrenLength(), stored::children, depth + 1, count);
    ArrowTypes.Typed typed =
        ArrowTypes.of(stored, children.stream().map(StoredField::field).toList());
    DictionaryEncoding encoding = stored.dictionary();
    return new StoredField(
        Field.of(requireNonNullElse(stored.name(), ""), typed.type(), Nulls.SOME),
        stored.typeType(),
        typed.width(),
        children,
        encoding == null ? null : codesOf(encoding),
        encoding == null ? 0 : encoding.id(),
        typed.buffers());
  }

  private static StoredField codesOf(DictionaryEncoding encoding) {
    ColumnType type =
        encoding.indexType() == null
            ? ColumnType.of(Kind.INT32)
            : ArrowTypes.integer(encoding.indexType());
    return new StoredField(
        Field.of("code", type), Type.Int, type.kind().width(), List.of(), null, 0, 2);
  }

  /// Returns the field of a dictionary's own values.
  StoredField inDictionary() {
    return new StoredField(field, layout, width, children, null, 0, buffers);
  }

  /// Returns the name of a type in it that Millrace does not read, if it has one.
  Optional<String> foreignType() {
    return field.type().kind() == Kind.NULL && layout != Type.Null
        ? Optional.of(Type.name(layout))
        : children.stream().flatMap(child -> child.foreignType().stream()).findFirst();
  }

  Stream<StoredField> withDescendants() {
    return Stream.concat(Stream.of(this), children.stream().flatMap(StoredField::withDescendants));
  }
}
