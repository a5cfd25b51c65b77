package dev.millrace.loader.columns;

import static java.util.Objects.requireNonNull;

import dev.millrace.format.table.DataSource;
import dev.millrace.storage.paths.ImageSuffixes;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Schema;
import dev.millrace.text.Packing;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Decides which columns a loader reads, and which of them are decoded, tokenised or packed.
public final class ColumnChoice {
  /// Hugging Face keeps an image in the field of this name, in a struct.
  private static final String ENCODED = ".bytes";

  /// The name that each column has in a batch, by its name in the files, in order.
  private final Map<String, String> names = new LinkedHashMap<>();

  private final LoadOptions options;
  private final DataSource first;

  // The names in the files of the column that is decoded, and of that which is tokenised or packed.
  private final @Nullable String image;
  private final @Nullable String document;

  private @Nullable FirstRows firstRows;

  /// Chooses from the columns of the first source.
  public ColumnChoice(LoadOptions options, DataSource first) {
    this.options = options;
    this.first = first;
    if (first.table().schema().fields().isEmpty()) {
      var _ = first.rows().take(1).count(); // If no record can be read, this says why.
      throw first.failure("there are no records");
    }
    Stream.of(options.lists, options.nullable, options.defaults.keySet(), options.types.keySet())
        .flatMap(Set::stream)
        .forEach(first::column);
    document = options.document();
    List<String> asked = options.columns != null ? options.columns : everyName();
    List<String> leaves =
        asked.stream().flatMap(name -> leavesOf(name, options.columns != null)).toList();
    image = imageAmong(leaves);
    for (String name : asked) {
      List<String> own =
          leavesOf(name, options.columns != null)
              .filter(leaf -> options.columns != null || !isOtherFormOfImage(leaf))
              .toList();
      boolean whole =
          options.exact
              && !own.isEmpty()
              && own.stream()
                  .noneMatch(leaf ->
                      leaf.equals(image)
                          || leaf.equals(document)
                          || options.defaults.containsKey(leaf)
                          || options.types.containsKey(leaf));
      (whole ? List.of(name) : own).forEach(column -> names.put(column, nameInBatch(column, name)));
    }
    for (String needed : Stream.of(image, document).filter(Objects::nonNull).toList()) {
      if (!names.containsKey(needed)) {
        names.put(first.column(needed).name(), nameInBatch(needed, needed));
      }
    }
  }

  /// Returns the options with the name of the list that a budget counts, which then varies in
  /// length.
  public static LoadOptions withBudgetColumn(LoadOptions options, DataSource first) {
    LoadOptions.Budget budget = options.budget;
    if (budget == null || options.tokenizer != null) {
      return options;
    }
    List<String> lists =
        first.table().schema().flattened().fields().stream()
            .filter(field ->
                field.type().kind().isList()
                    && (options.columns == null || options.columns.contains(field.name())))
            .map(Field::name)
            .toList();
    String column =
        budget.column() != null
            ? budget.column()
            : Stream.of("input_ids", "tokens")
                .filter(lists::contains)
                .findFirst()
                .orElseGet(() -> {
                  if (lists.size() != 1) {
                    throw new IllegalArgumentException(
                        "name the column whose tokens are counted, or a tokenizer; the lists are "
                            + lists);
                  }
                  return lists.getFirst();
                });
    boolean varies = lists.contains(column) || first.hasOwnFeatures();
    return options.with(next -> {
      next.budget = new LoadOptions.Budget(column, budget.tokens());
      next.lists =
          Stream.concat(options.lists.stream(), Stream.of(column).filter(_ -> varies))
              .collect(Collectors.toSet());
    });
  }

  private List<String> everyName() {
    if (options.pack == null) {
      return first.table().schema().names();
    }
    String packed = first.column(requireNonNull(document)).name();
    return first.table().schema().flattened().fields().stream()
        .filter(field ->
            field.name().equals(packed) || (options.tokenizer == null && isListLike(field, packed)))
        .map(Field::name)
        .toList();
  }

  private boolean isListLike(Field field, String packed) {
    return field.type().kind().isList()
        && field.type().dtype().filter(type -> type != DType.BYTES).isPresent()
        && !List.of(
                Packing.SEGMENTS.name(),
                Packing.POSITIONS.name(),
                options.packsWhole ? "position_ids" : "")
            .contains(field.name())
        && firstRows().areAsLong(field.name(), packed);
  }

  /// A struct stands for its fields or, if the user names one of Hugging Face's, for its bytes.
  private Stream<String> leavesOf(String name, boolean named) {
    List<String> leaves = new Schema(List.of(first.column(name))).flattened().names();
    return named && leaves.contains(name + ENCODED) ? Stream.of(name + ENCODED) : leaves.stream();
  }

  private String nameInBatch(String column, String asked) {
    boolean spelledOut =
        options.columns != null
            ? asked.equals(column)
            : options.image != null && column.equals(options.image.column());
    return column.endsWith(ENCODED)
            && !spelledOut
            && (column.equals(image) || (options.columns != null && column.equals(asked + ENCODED)))
        ? column.substring(0, column.length() - ENCODED.length())
        : column;
  }

  /// The first rows of the columns of bytes and of lists.
  private FirstRows firstRows() {
    if (firstRows == null) {
      firstRows =
          new FirstRows(
              first,
              first.table().schema().flattened().fields().stream()
                  .filter(field ->
                      options.columns == null
                          || options.columns.stream()
                              .anyMatch(name -> (field.name() + ".").startsWith(name + "."))
                          || field.name().equals(document))
                  .filter(field ->
                      field.type().kind() == Kind.BINARY
                          || (options.pack != null && field.type().kind().isList()))
                  .toList());
    }
    return firstRows;
  }

  private boolean isOtherFormOfImage(String name) {
    return image != null
        && ImageSuffixes.areAlternatives(image, name)
        && !firstRows().hasBoth(image, name);
  }

  private @Nullable String imageAmong(List<String> leaves) {
    if (options.image != null && options.image.column() != null) {
      return leavesOf(options.image.column(), true).findFirst().orElseThrow();
    }
    List<String> marked =
        leaves.stream().filter(name -> first.column(name).role() == Field.Role.IMAGE).toList();
    if (options.image == null || !marked.isEmpty()) {
      return marked.isEmpty() ? null : marked.getFirst();
    }
    List<String> found = leaves.stream().filter(firstRows()::holdsImages).toList();
    if (found.isEmpty()) {
      throw first.failure("no column holds images");
    }
    String one = found.getFirst();
    if (!found.stream()
        .skip(1)
        .allMatch(other ->
            ImageSuffixes.areAlternatives(one, other) && !firstRows().hasBoth(one, other))) {
      throw first.failure("the columns " + found + " all hold images; name one with Image(column)");
    }
    return one;
  }

  /// Returns the name that each column has in a batch, by its name in the files.
  Map<String, String> names() {
    return names;
  }

  /// Returns whether every column is meant, so that one which comes late would be lost.
  boolean wantsAll() {
    return options.columns == null && options.pack == null;
  }

  boolean isImage(String name) {
    return name.equals(image);
  }

  boolean isDocument(String name) {
    return name.equals(document);
  }

  /// Returns the name in a batch of the column that is decoded, if one is.
  public Optional<String> image() {
    return Optional.ofNullable(image).map(names::get);
  }
}
