package dev.millrace.tensor;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The columns of a table or of a [RecordBatch], in order. It is immutable.
public final class Schema {
  private final List<Field> fields;
  private final boolean isComplete;

  // Made on first use. Any thread may make them again.
  private volatile @Nullable Map<String, Integer> indexes;
  private volatile Feature<?> @Nullable [] keys;

  /// Makes a schema of these columns.
  public Schema(List<Field> fields) {
    this(fields, false);
  }

  private Schema(List<Field> fields, boolean isComplete) {
    this.fields = List.copyOf(fields);
    this.isComplete = isComplete;
  }

  /// Returns the columns that hold `features`.
  public static Schema of(List<? extends Feature<?>> features) {
    return new Schema(features.stream().map(Field::of).toList());
  }

  /// Returns these columns as all that there should be. A table whose schema was taken from some of
  /// its records then fails at a column that those did not show, and does not pass over it.
  public Schema complete() {
    return new Schema(fields, true);
  }

  /// See [#complete].
  public boolean isComplete() {
    return isComplete;
  }

  /// Returns the columns.
  public List<Field> fields() {
    return fields;
  }

  /// Returns the columns' names.
  public List<String> names() {
    return fields.stream().map(Field::name).toList();
  }

  /// Returns the place of the column of that name, or -1.
  public int indexOf(String name) {
    Map<String, Integer> known = indexes;
    if (known == null) {
      known = HashMap.newHashMap(fields.size());
      for (int c = 0; c < fields.size(); c++) {
        known.putIfAbsent(fields.get(c).name(), c);
      }
      indexes = known;
    }
    return known.getOrDefault(name, -1);
  }

  /// Returns a column, or the [part][Field#parts] of one that a name such as `parent.child` means.
  public Optional<Field> find(String name) {
    if (indexOf(name) >= 0) {
      return Optional.of(fields.get(indexOf(name)));
    }
    for (int dot = name.lastIndexOf('.'); dot >= 0; dot = name.lastIndexOf('.', dot - 1)) {
      int parent = indexOf(name.substring(0, dot));
      // A name may have dots of its own, so the first parent need not be the right one.
      Optional<Field> part =
          parent < 0 ? Optional.empty() : new Schema(fields.get(parent).parts()).find(name);
      if (part.isPresent()) {
        return part;
      }
    }
    return Optional.empty();
  }

  /// Returns these columns with each struct replaced by its [parts][Field#parts], at any depth.
  public Schema flattened() {
    return new Schema(fields.stream().flatMap(Schema::leavesOf).toList(), isComplete);
  }

  private static Stream<Field> leavesOf(Field field) {
    List<Field> parts = field.parts();
    return parts.isEmpty() ? Stream.of(field) : parts.stream().flatMap(Schema::leavesOf);
  }

  /// Returns the keys of a row. A column that tensors cannot hold is named as bytes.
  Feature<?>[] keys() {
    Feature<?>[] known = keys;
    if (known == null) {
      known =
          fields.stream()
              .map(field -> field.feature().orElseGet(() -> Feature.bytes(field.name())))
              .toArray(Feature<?>[]::new);
      keys = known;
    }
    return known;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other == this || (other instanceof Schema schema && fields.equals(schema.fields));
  }

  @Override
  public int hashCode() {
    return fields.hashCode();
  }

  @Override
  public String toString() {
    return fields.toString();
  }
}
