package dev.millrace.loader.columns;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.format.table.DataSource;
import dev.millrace.storage.paths.ImageSuffixes;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.ColumnView;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Gives each chosen column one form for the loader's whole life, whichever source and file a row
/// is from.
///
/// Unless the types are to stay exact, the forms are those that arrays hold: a time counts
/// microseconds, a decimal is a plain number where that loses nothing, and lists that all have one
/// length are fixed.
public final class ColumnForms {
  /// float64 tells all decimals of so many digits apart, and int64 holds all of so many.
  private static final int FLOAT_DIGITS = 15;

  private static final int INTEGER_DIGITS = 18;

  /// One column.
  ///
  /// @param logical its name and its type in the files
  /// @param given the same in a batch
  /// @param filling its default, or null
  /// @param nullRefusal what to say of a null, or null if it may have some
  /// @param advice what to say after a value that does not fit
  private record Form(
      Field logical,
      Field given,
      @Nullable Column filling,
      @Nullable String nullRefusal,
      String advice) {}

  private final LoadOptions options;
  private final ColumnChoice choice;
  private final List<Form> forms;
  private final Schema schema;

  public ColumnForms(LoadOptions options, ColumnChoice choice, List<DataSource> sources) {
    this.options = options;
    this.choice = choice;
    List<Field> merged =
        choice.names().keySet().stream().map(name -> merged(name, sources)).toList();
    var sample =
        new FirstRows(
            sources.getFirst(),
            merged.stream()
                .filter(field -> mayBeFixed(field) || isLongDecimal(field))
                .map(field -> sources.getFirst().column(field.name()))
                .toList());
    this.forms = merged.stream().map(field -> formOf(field, sample)).toList();
    this.schema = new Schema(forms.stream().map(Form::given).toList());
  }

  /// A source may lack a column that has a default, or whose records name their own features.
  private Optional<Field> find(DataSource source, String name) {
    return source.hasOwnFeatures() || options.defaults.containsKey(name)
        ? source.table().find(name)
        : Optional.of(source.column(name));
  }

  private Field merged(String name, List<DataSource> sources) {
    List<Field> found =
        sources.stream()
            .flatMap(source -> find(source, name).stream())
            .map(this::asStated)
            .toList();
    return found.stream()
        .reduce((one, other) ->
            one.widenedTo(other)
                .or(() ->
                    inList(one)
                        .widenedTo(inList(other))
                        .filter(_ -> sources.stream().anyMatch(DataSource::hasOwnFeatures)))
                .orElseThrow(() ->
                    new IllegalArgumentException(
                        "the column '"
                            + name
                            + "' holds "
                            + one.type()
                            + " in one source, and "
                            + other.type()
                            + " in another; leave it out of columns, or store it alike")))
        .orElseThrow()
        .orNulls(found.size() < sources.size() ? Nulls.SOME : Nulls.NEVER);
  }

  private static Field inList(Field field) {
    return field.type().kind().isList() ? field : field.withType(field.type().inList());
  }

  /// Returns a column as the user has said that it is.
  private Field asStated(Field stored) {
    String name = stored.name();
    Kind kind = options.types.get(name);
    ColumnType leaf = stored.type().leaf();
    boolean same =
        kind == null || kind == leaf.kind() || (kind == Kind.BINARY && leaf.kind() == Kind.TEXT);
    if (!same && kind == Kind.DECIMAL) {
      throw new IllegalArgumentException(
          "the column '" + name + "' holds " + leaf + ", and no decimals");
    }
    Field field =
        same
            ? stored
            : stored.withType(stored.type().withLeaf(ColumnType.of(requireNonNull(kind))));
    return (options.lists.contains(name) ? inList(field) : field)
        .orNulls(options.nullable.contains(name) ? Nulls.SOME : Nulls.NEVER)
        .withRole(choice.isImage(name) ? Field.Role.IMAGE : field.role());
  }

  private boolean mayBeFixed(Field field) {
    ColumnType type = field.type();
    return !options.exact
        && options.pack == null
        && !options.lists.contains(field.name())
        && type.kind() == Kind.LIST
        && type.size() > 0
        && field.nulls() != Nulls.SOME
        && type.item().nulls() != Nulls.SOME
        && !type.item().type().kind().isNested();
  }

  private boolean isLongDecimal(Field field) {
    ColumnType leaf = field.type().leaf();
    return !options.exact
        && !options.types.containsKey(field.name())
        && leaf.kind() == Kind.DECIMAL
        && leaf.size() > (leaf.scale() == 0 ? INTEGER_DIGITS : FLOAT_DIGITS);
  }

  private Form formOf(Field logical, FirstRows sample) {
    String name = logical.name();
    Object fallback = options.defaults.get(name);
    ColumnType type =
        options.exact && fallback == null
            ? logical.type()
            : logical.type().withLeaf(leafInArrays(logical, sample));
    String advice = "";
    if (mayBeFixed(logical) && sample.allHave(name, type.size())) {
      type = ColumnType.nested(Kind.FIXED_LIST, type.size(), type.children());
      advice = ". Every list had that length where the forms were chosen; name it in lists";
    } else if (type.kind().isList() && (options.pack != null || options.lists.contains(name))) {
      type = ColumnType.nested(Kind.LIST, 0, type.children());
    } else if (isLongDecimal(logical)) {
      advice = ". The first rows fit that type; name its type, as 'decimal' or 'float64'";
    }
    Field given = logical.withName(requireNonNull(choice.names().get(name))).withType(type);
    if (fallback != null) {
      return new Form(
          logical, given.withNulls(Nulls.NEVER), fillingOf(given, fallback), null, advice);
    }
    // An array of integers that has been plain cannot begin to have a mask.
    Kind leaf = type.leaf().kind();
    boolean plain =
        !options.exact
            && given.nulls() != Nulls.SOME
            && type.kind() != Kind.LIST
            && (leaf == Kind.BOOL || leaf.isInteger());
    return new Form(
        logical,
        given,
        null,
        choice.isDocument(name) || choice.isImage(name)
            ? "is missing; give it a value in defaults"
            : plain
                ? "is missing here, and in none of the rows that its form was taken from; give it a value in defaults, or name it in nullable"
                : null,
        advice);
  }

  private ColumnType leafInArrays(Field field, FirstRows sample) {
    ColumnType leaf = field.type().leaf();
    boolean becomesNumber =
        leaf.kind().isTemporal()
            || (leaf.kind() == Kind.DECIMAL
                && !options.types.containsKey(field.name())
                && (!isLongDecimal(field)
                    || sample
                        .valuesOf(field.name())
                        .allMatch(value -> isExactAsNumber(value.leaf()))));
    // Tokens of 16 bits are widened only as they are packed, so that they wait in less memory.
    boolean packed =
        options.pack != null
            && leaf.kind().isInteger()
            && !(leaf.kind() == Kind.UINT16 && choice.isDocument(field.name()));
    return becomesNumber || packed
        ? ColumnType.of(
            leaf.dtype().map(type -> type == DType.UINT8 ? DType.INT32 : type).orElseThrow())
        : leaf;
  }

  private static boolean isExactAsNumber(Column decimals) {
    return IntStream.range(0, decimals.length())
        .mapToObj(decimals::get)
        .allMatch(value ->
            !(value instanceof BigDecimal number)
                || (number.scale() == 0
                    ? number.unscaledValue().bitLength() < Long.SIZE
                    : number.stripTrailingZeros().precision() <= FLOAT_DIGITS));
  }

  private static Column fillingOf(Field field, Object value) {
    Kind kind = field.type().kind();
    if (kind.isNested()) {
      throw new IllegalArgumentException(
          "the column '"
              + field.name()
              + "' holds lists, which take no default; a missing one is empty");
    }
    var one = new ColumnBuilder(field.type(), 1);
    boolean fits =
        kind.isString() == value instanceof String
            && kind != Kind.DECIMAL
            && kind != Kind.NULL
            && switch (value) {
              case String text -> {
                one.set(0, BytesTensor.scalar(text));
                yield true;
              }
              case Boolean flag -> one.setLong(0, flag ? 1 : 0);
              case Long _, Integer _ -> one.setLong(0, ((Number) value).longValue());
              case Number number -> one.setDouble(0, number.doubleValue());
              default -> false;
            };
    if (!fits) {
      throw new IllegalArgumentException(
          "the column '"
              + field.name()
              + "' is "
              + field.type()
              + ", and cannot hold the default "
              + value);
    }
    return one.build(1);
  }

  /// Returns the columns of a batch, before any is decoded, tokenised or packed.
  public Schema schema() {
    return schema;
  }

  /// Returns the type that each of them has in the files.
  public Map<String, ColumnType> logicalTypes() {
    return forms.stream()
        .collect(Collectors.toMap(form -> form.given.name(), form -> form.logical.type()));
  }

  /// Returns the columns to ask a source for.
  public Schema wantedFrom(DataSource source) {
    var wanted =
        new Schema(
            forms.stream()
                .flatMap(form -> find(source, form.logical.name()).stream())
                .map(this::asStated)
                .map(field -> field.orNulls(source.hasOwnFeatures() ? Nulls.SOME : Nulls.NEVER))
                .toList());
    if (options.columns != null && options.defaults.isEmpty()) {
      source.files().stream()
          .filter(file -> !source.table().mayHaveAnyOf(file, wanted.names()))
          .findFirst()
          .ifPresent(file -> {
            throw new DataException(
                "this file has none of the columns "
                    + wanted.names()
                    + "; leave it out, or give them values in defaults",
                Origin.ofFile(file.path()),
                null,
                null);
          });
    }
    Schema leaves = wanted.flattened();
    boolean hasNoOthers =
        source.table().schema().flattened().names().stream()
            .allMatch(name ->
                leaves.indexOf(name) >= 0
                    || wanted.names().stream()
                        .anyMatch(other -> ImageSuffixes.areAlternatives(other, name)));
    return choice.wantsAll() && hasNoOthers ? wanted.complete() : wanted;
  }

  /// Returns the function that gives batches of `wanted` their forms.
  public UnaryOperator<RecordBatch> from(Schema wanted) {
    int[] places = forms.stream().mapToInt(form -> wanted.indexOf(form.logical.name())).toArray();
    return batch -> {
      var columns = new ColumnView[places.length];
      Arrays.setAll(
          columns,
          c ->
              inForm(
                  forms.get(c),
                  places[c] < 0
                      ? Column.nulls(forms.get(c).given.type(), batch.rows())
                      : batch.view(places[c])));
      return new RecordBatch(schema, batch.rows(), Arrays.asList(columns));
    };
  }

  private ColumnView inForm(Form form, ColumnView view) {
    if (view.type().equals(form.given.type()) && form.nullRefusal == null && form.filling == null) {
      return view;
    }
    Column stored = view.plain();
    Column column;
    try {
      column = stored.cast(form.given);
      if (stored.type().leaf().kind() == Kind.DECIMAL
          && column.type().leaf().kind() == Kind.FLOAT64
          && isLongDecimal(form.logical)
          && !isExactAsNumber(stored.leaf())) {
        throw new DataException(
            "'" + form.given.name() + "' has more digits here than float64 holds");
      }
    } catch (DataException e) {
      throw new DataException(e.problem() + form.advice, null, null, e);
    }
    if (form.nullRefusal != null
        && (column.type().kind() == Kind.FIXED_LIST
            ? column.hasNulls()
            : column.validity() != null)) {
      throw new DataException("'" + form.given.name() + "' " + form.nullRefusal);
    }
    return form.filling == null ? column : column.fillNulls(form.filling);
  }
}
