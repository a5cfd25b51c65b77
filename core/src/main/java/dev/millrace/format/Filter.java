package dev.millrace.format;

import static java.util.stream.Collectors.joining;

import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// Chooses rows by their values, as pyarrow's `filters` do. It is immutable.
///
/// ```java
/// Filter.where("year", ">=", 2024).and("lang", "in", List.of("en", "de"))
/// ```
///
/// The operators are `==`, `!=`, `<`, `<=`, `>`, `>=`, `in` and `not in`. A value is a number, a
/// boolean, bytes, one of `java.time`'s, or a text, which is read in the column's type. A null
/// passes no comparison. It is `in` a list that holds null, and `not in` any other.
public final class Filter {
  /// Keeps every row.
  public static final Filter NONE = new Filter(List.of(List.of()));

  private static final Pattern WRITTEN =
      Pattern.compile("(?s)(.+?)(\\s(?:not )?in\\s|[=!<>]=|[=<>])(.*)");

  /// How many of some rows pass, as far as their statistics say.
  public enum Verdict {
    /// No row does.
    NONE,
    /// Only reading can tell.
    SOME,
    /// Every row does.
    ALL
  }

  /// A row passes if it meets every condition of any one of these.
  private final List<List<Condition>> alternatives;

  private Filter(List<List<Condition>> alternatives) {
    this.alternatives = alternatives;
  }

  /// Returns the filter of one condition. `in` and `not in` take a collection.
  public static Filter where(String column, String operator, Object value) {
    return NONE.and(column, operator, value);
  }

  /// Reads one condition as the command line takes it: `year>=2024`, or `lang in en,de`.
  public static Filter parse(String condition) {
    Matcher parts = WRITTEN.matcher(condition);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "a filter is written as 'year>=2024' or 'lang in en,de', not '" + condition + "'");
    }
    String operator = parts.group(2).strip();
    return where(
        parts.group(1).strip(),
        operator,
        operator.endsWith("in")
            ? Stream.of(parts.group(3).split(",", -1)).map(String::strip).toList()
            : parts.group(3).strip());
  }

  /// Returns the rows of this filter that also meet a condition.
  public Filter and(String column, String operator, Object value) {
    return and(new Filter(List.of(List.of(Condition.of(column, operator, value)))));
  }

  /// Returns the rows that pass both filters.
  public Filter and(Filter other) {
    return new Filter(
        alternatives.stream()
            .flatMap(own ->
                other.alternatives.stream()
                    .map(theirs -> Stream.concat(own.stream(), theirs.stream()).toList()))
            .toList());
  }

  /// Returns the rows that pass either filter.
  public Filter or(Filter other) {
    return keepsAll() || other.keepsAll()
        ? NONE
        : new Filter(Stream.concat(alternatives.stream(), other.alternatives.stream()).toList());
  }

  /// Returns whether there is no condition.
  public boolean keepsAll() {
    return alternatives.getFirst().isEmpty();
  }

  /// Returns the names of the columns that it looks at.
  public List<String> columns() {
    return alternatives.stream().flatMap(List::stream).map(Condition::column).distinct().toList();
  }

  /// Returns this filter with its values in the types of those of its columns that `schema` has.
  ///
  /// @throws IllegalArgumentException if a value cannot be compared with its column
  public Filter on(Schema schema) {
    return new Filter(
        alternatives.stream()
            .map(all ->
                all.stream()
                    .map(each -> schema.find(each.column()).map(each::on).orElse(each))
                    .toList())
            .toList());
  }

  /// Judges some rows by their statistics. Call [#on] first.
  public Verdict judge(Function<String, ValueRange> ranges) {
    return alternatives.stream()
        .map(all ->
            all.stream()
                .map(each -> each.judge(ranges.apply(each.column())))
                .min(Comparator.naturalOrder())
                .orElse(Verdict.ALL))
        .max(Comparator.naturalOrder())
        .orElseThrow();
  }

  /// Returns which rows pass. Call [#on] first, with their schema.
  public BitSet passing(RecordBatch rows) {
    var passing = new BitSet(rows.rows());
    for (List<Condition> all : alternatives) {
      var left = new BitSet(rows.rows());
      left.set(0, rows.rows());
      all.forEach(
          each -> each.clearFailing(rows.column(rows.schema().indexOf(each.column())), left));
      passing.or(left);
    }
    return passing;
  }

  /// Checkpoints hold this text, so it must never change.
  @Override
  public String toString() {
    return alternatives.stream()
        .map(all -> all.stream().map(Condition::toString).collect(joining(" and ")))
        .collect(joining(" or "));
  }
}
