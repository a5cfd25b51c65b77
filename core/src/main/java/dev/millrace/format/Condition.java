package dev.millrace.format;

import static java.util.stream.Collectors.joining;

import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.columns.Literals;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One comparison of a [Filter].
///
/// @param values one, unless it asks for membership
/// @param hasNull whether null was among them
/// @param isTyped whether they are [plain][Literals], sorted, and of the column's type
record Condition(
    String column, String operator, List<Object> values, boolean hasNull, boolean isTyped) {
  private static final List<String> OPERATORS =
      List.of("==", "!=", "<", "<=", ">", ">=", "in", "not in");

  static Condition of(String column, String written, Object value) {
    String operator = written.equals("=") ? "==" : written;
    if (!OPERATORS.contains(operator)) {
      throw new IllegalArgumentException(
          "a filter's operator is one of " + OPERATORS + ", not '" + written + "'");
    }
    if (operator.endsWith("in") != value instanceof Collection<?>) {
      throw new IllegalArgumentException(
          "in the filter on '"
              + column
              + "', "
              + operator
              + " takes "
              + (operator.endsWith("in") ? "a list" : "one value"));
    }
    Collection<?> all = value instanceof Collection<?> many ? many : List.of(value);
    return new Condition(
        column,
        operator,
        all.stream()
            .filter(Objects::nonNull)
            .map(Object.class::cast)
            .sorted(Comparator.comparing(Condition::textOf))
            .toList(),
        all.stream().anyMatch(Objects::isNull),
        false);
  }

  private boolean asksMembership() {
    return operator.endsWith("in");
  }

  Condition on(Field field) {
    Kind kind = field.type().kind();
    if (kind.isNested()) {
      throw new IllegalArgumentException(
          "a filter compares single values, but the column '" + column + "' is " + field.type());
    }
    return new Condition(
        column,
        operator,
        values.stream().map(value -> typed(value, field)).sorted(Condition::order).toList(),
        hasNull,
        true);
  }

  private Object typed(Object value, Field field) {
    Kind kind = field.type().kind();
    Object plain =
        (value instanceof String text && kind != Kind.NULL
                ? Literals.parse(text, kind)
                : Optional.of(Literals.plain(value)))
            .filter(each -> fits(each, kind))
            .orElseThrow(() ->
                new IllegalArgumentException(
                    "the column '"
                        + column
                        + "' is "
                        + field.type()
                        + ", and cannot be compared with "
                        + textOf(value)));
    return kind == Kind.FLOAT32 && asksMembership()
        ? (Object) (double) ((Number) plain).floatValue()
        : plain;
  }

  private static boolean fits(Object plain, Kind kind) {
    return kind == Kind.NULL
        || switch (plain) {
          case Number _ -> kind.isInteger() || kind.isFloat() || kind == Kind.DECIMAL;
          case byte[] _ -> kind.isString() && kind != Kind.DECIMAL;
          case Boolean _ -> kind == Kind.BOOL;
          case Instant _ -> kind == Kind.DATE || kind == Kind.TIMESTAMP;
          case LocalTime _ -> kind == Kind.TIME;
          case Duration _ -> kind == Kind.DURATION;
          default -> false;
        };
  }

  /// As a member of a list, NaN equals itself.
  private static int order(Object one, Object other) {
    int sign = Literals.compare(one, other);
    return sign != Literals.UNORDERED ? sign : Boolean.compare(isNan(one), isNan(other));
  }

  private static boolean isNan(Object value) {
    return value instanceof Double number && number.isNaN();
  }

  /// Takes the result of comparing a row's value with this one.
  private boolean accepts(int sign) {
    return switch (operator) {
      case "==", "in" -> sign == 0;
      case "<" -> sign < 0;
      case "<=" -> sign <= 0;
      case ">" -> sign == 1;
      case ">=" -> sign == 0 || sign == 1;
      default -> sign != 0;
    };
  }

  private boolean acceptsNull() {
    return asksMembership() && accepts(hasNull ? 0 : 1);
  }

  void clearFailing(Column rows, BitSet left) {
    boolean membership = asksMembership();
    for (int row = left.nextSetBit(0); row >= 0; row = left.nextSetBit(row + 1)) {
      Object value = rows.get(row);
      boolean passes =
          value == null
              ? acceptsNull()
              : accepts(
                  membership
                      ? (Collections.binarySearch(values, Literals.plain(value), Condition::order)
                              >= 0
                          ? 0
                          : 1)
                      : Literals.compare(Literals.plain(value), values.getFirst()));
      if (!passes) {
        left.clear(row);
      }
    }
  }

  Filter.Verdict judge(ValueRange range) {
    if (!isTyped) {
      return Filter.Verdict.SOME;
    }
    var outcomes = new HashSet<Boolean>();
    if (range.mayHaveNulls()) {
      outcomes.add(acceptsNull());
    }
    if (range.mayHaveValues()) {
      signsWithin(range).forEach(sign -> outcomes.add(accepts(sign)));
    }
    return !outcomes.contains(true)
        ? Filter.Verdict.NONE
        : outcomes.contains(false) ? Filter.Verdict.SOME : Filter.Verdict.ALL;
  }

  /// Returns what comparing a value in the range may give.
  private IntStream signsWithin(ValueRange range) {
    boolean mayBeNan =
        Stream.of(range.least(), range.greatest())
            .anyMatch(bound -> bound == null || Literals.plain(bound) instanceof Double);
    IntStream nan = mayBeNan ? IntStream.of(Literals.UNORDERED) : IntStream.empty();
    Stream<int[]> each =
        values.stream()
            .map(value ->
                IntStream.rangeClosed(
                        sign(range.least(), value, -1), sign(range.greatest(), value, 1))
                    .toArray());
    if (!asksMembership()) {
      return IntStream.concat(nan, each.flatMapToInt(IntStream::of));
    }
    List<int[]> touching =
        each.filter(signs -> IntStream.of(signs).anyMatch(sign -> sign == 0)).toList();
    return IntStream.concat(
        nan, touching.isEmpty() ? IntStream.of(1) : touching.stream().flatMapToInt(IntStream::of));
  }

  private static int sign(@Nullable Object bound, Object value, int unknown) {
    int sign = bound == null ? Literals.UNORDERED : Literals.compare(Literals.plain(bound), value);
    return sign == Literals.UNORDERED ? unknown : sign;
  }

  private static String textOf(Object value) {
    return value instanceof byte[] bytes
        ? "0x" + HexFormat.of().formatHex(bytes)
        : value instanceof String text ? "'" + text.replace("'", "''") + "'" : value.toString();
  }

  @Override
  public String toString() {
    String all =
        Stream.concat(
                values.stream().map(Condition::textOf), Stream.of("null").filter(_ -> hasNull))
            .collect(joining(", "));
    return column + " " + operator + " " + (asksMembership() ? "[" + all + "]" : all);
  }
}
