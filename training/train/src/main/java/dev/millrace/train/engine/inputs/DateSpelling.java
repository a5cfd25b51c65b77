package dev.millrace.train.engine.inputs;

import dev.millrace.error.DataException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.op.strings.StaticRegexReplace;
import org.tensorflow.types.TBool;
import org.tensorflow.types.TInt64;
import org.tensorflow.types.TString;

/// Reads dates and times of day from text, in Java and as ops, by the same regular expressions.
///
/// The year has four digits. The month may be an English name. Minutes and time zones are ignored.
public enum DateSpelling {
  /// Only dates that leave no doubt: the year comes first, or the month is a name.
  PLAIN(""),
  /// Also `31/01/2024`.
  DAY_FIRST("$3-$2-$1"),
  /// Also `01/31/2024`.
  MONTH_FIRST("$3-$1-$2");

  /// A date, as the number of days from 1970, and its fields.
  public record Moment(long days, int month, int day, int hour) {}

  /// The same for a vector of texts. Where a date is missing, the others hold some valid date.
  record MomentOps(
      Operand<TBool> missing,
      Operand<TInt64> days,
      Operand<TInt64> month,
      Operand<TInt64> day,
      Operand<TInt64> hour) {}

  /// Replaces the first match of `pattern`.
  private record Rewrite(Pattern pattern, String result) {
    Rewrite(String pattern, String result) {
      this(Pattern.compile(pattern), result);
    }
  }

  private static final Pattern NO_DATE = Pattern.compile(" *(?:|na|n/a|nat|nan|null|none|[-?]) *");
  private static final Pattern YEAR_FIRST =
      Pattern.compile(
          " *(\\d{4})[-/.](0?[1-9]|1[0-2])[-/.](0?[1-9]|[12]\\d|3[01])(?:[t ,]+([01]?\\d|2[0-3]):\\d\\d[-+:.\\d a-z]*)? *");
  private static final Pattern TWELVE_HOURS = Pattern.compile(".*\\d ?[ap]m.*");
  private static final Pattern AFTERNOON = Pattern.compile(".*\\d ?pm.*");
  private static final List<String> MONTHS =
      List.of(
          "january",
          "february",
          "march",
          "april",
          "may",
          "june",
          "july",
          "august",
          "september",
          "october",
          "november",
          "december");
  private static final int DAYS_BEFORE_1970 = 719_468;

  private final String numericOrder;

  DateSpelling(String numericOrder) {
    this.numericOrder = numericOrder;
  }

  /// The steps that bring each spelling's dates, in lower case, into the order year, month, day.
  private static final Map<DateSpelling, List<Rewrite>> REWRITES =
      Stream.of(values()).collect(Collectors.toMap(spelling -> spelling, DateSpelling::rewrites));

  private List<Rewrite> rewrites() {
    var all = new ArrayList<Rewrite>();
    if (!numericOrder.isEmpty()) {
      all.add(new Rewrite("^ *(\\d\\d?)[-/.](\\d\\d?)[-/.](\\d{4})", numericOrder));
    }
    for (int month = 1; month <= MONTHS.size(); month++) {
      String name = MONTHS.get(month - 1);
      all.add(
          new Rewrite(
              name.substring(0, 3) + "(?:" + name.substring(3) + "|t)?\\.?", "#" + month + "#"));
    }
    String day = "(\\d\\d?)(?:st|nd|rd|th)?";
    all.add(new Rewrite("^ *" + day + "[-/. ]*#(\\d+)#[-/, ]*(\\d{4})", "$3-$2-$1"));
    all.add(new Rewrite("^ *#(\\d+)#[-/ ]*" + day + "[-/, ]+(\\d{4})", "$3-$1-$2"));
    return all;
  }

  /// Returns whether a text stands for a missing date.
  public static boolean isMissing(String text) {
    return NO_DATE.matcher(text.toLowerCase(Locale.ROOT)).matches();
  }

  /// Returns the date that a text spells, if it spells one.
  public Optional<Moment> parse(String given) {
    String text = given.toLowerCase(Locale.ROOT);
    Matcher fields = YEAR_FIRST.matcher(text);
    for (Iterator<Rewrite> steps = Objects.requireNonNull(REWRITES.get(this)).iterator();
        !fields.matches();
        fields.reset(text)) {
      if (!steps.hasNext()) {
        return Optional.empty();
      }
      Rewrite step = steps.next();
      text = step.pattern.matcher(text).replaceFirst(step.result);
    }
    int month = Integer.parseInt(fields.group(2));
    int day = Integer.parseInt(fields.group(3));
    int hour = fields.group(4) == null ? 0 : Integer.parseInt(fields.group(4));
    return Optional.of(
        new Moment(
            LocalDate.of(Integer.parseInt(fields.group(1)), month, 1).toEpochDay() + day - 1,
            month,
            day,
            text.indexOf('m') > 0 && TWELVE_HOURS.matcher(text).matches()
                ? hour % 12 + (AFTERNOON.matcher(text).matches() ? 12 : 0)
                : hour));
  }

  /// Returns one value of a batch, or null if it is missing.
  ///
  /// @throws DataException if it is no date
  @Nullable Moment read(FeatureValues values, int index) {
    String text = values.text(index);
    return isMissing(text)
        ? null
        : parse(text).orElseThrow(() -> new DataException(refusal() + text));
  }

  /// Fails unless a value of `feature` is a date or missing.
  public void check(String feature, String text) {
    if (!isMissing(text) && parse(text).isEmpty()) {
      throw new DataException("in '" + feature + "', " + refusal() + text);
    }
  }

  private String refusal() {
    return "this is not a date such as 2024-01-31"
        + (this == PLAIN ? "" : this == DAY_FIRST ? " or 31/01/2024" : " or 01/31/2024")
        + ": ";
  }

  /// Adds the ops that read a vector of texts. They fail at one that is no date.
  MomentOps ops(Ops tf, Operand<TString> given) {
    Operand<TString> text = tf.strings.lower(given);
    Operand<TBool> missing = tf.strings.staticRegexFullMatch(text, NO_DATE.pattern());
    for (Rewrite step : Objects.requireNonNull(REWRITES.get(this))) {
      text =
          tf.strings.staticRegexReplace(
              text,
              step.pattern.pattern(),
              step.result.replace('$', '\\'),
              StaticRegexReplace.replaceGlobal(false));
    }
    Operand<TString> date = tf.select(missing, tf.constant("1970-01-01"), text);
    Operand<TBool> valid = tf.strings.staticRegexFullMatch(date, YEAR_FIRST.pattern());
    // The refusal is no number either, so TensorFlow quotes it in its error.
    Operand<TString> refused = tf.strings.join(List.of(tf.constant(refusal()), given));
    IntFunction<Operand<TInt64>> field =
        group ->
            tf.strings.toNumber(
                tf.select(
                    valid,
                    tf.strings.staticRegexReplace(
                        date, "^" + YEAR_FIRST.pattern() + "$", "0\\" + group),
                    refused),
                TInt64.class);
    Operand<TInt64> month = field.apply(2);
    Operand<TInt64> day = field.apply(3);
    Operand<TInt64> hour = field.apply(4);
    Operand<TInt64> halfDay = tf.constant(12L);
    Operand<TInt64> converted =
        tf.math.add(
            tf.math.floorMod(hour, halfDay),
            tf.select(
                tf.strings.staticRegexFullMatch(date, AFTERNOON.pattern()),
                halfDay,
                tf.constant(0L)));
    return new MomentOps(
        missing,
        daysOf(tf, field.apply(1), month, day),
        month,
        day,
        tf.select(tf.strings.staticRegexFullMatch(date, TWELVE_HOURS.pattern()), converted, hour));
  }

  /// Counts in years that begin in March, so that a leap day is the last of its year.
  private static Operand<TInt64> daysOf(
      Ops tf, Operand<TInt64> year, Operand<TInt64> month, Operand<TInt64> day) {
    Operand<TInt64> months =
        tf.math.add(tf.math.mul(year, tf.constant(12L)), tf.math.sub(month, tf.constant(3L)));
    LongFunction<Operand<TInt64>> whole =
        years -> tf.math.floorDiv(months, tf.constant(12 * years));
    Operand<TInt64> inYear =
        tf.math.floorDiv(
            tf.math.add(
                tf.math.mul(tf.math.floorMod(months, tf.constant(12L)), tf.constant(153L)),
                tf.constant(2L)),
            tf.constant(5L));
    return tf.math.sub(
        tf.math.addN(
            List.of(
                tf.math.mul(whole.apply(1), tf.constant(365L)),
                whole.apply(4),
                whole.apply(400),
                inYear,
                day)),
        tf.math.add(whole.apply(100), tf.constant(DAYS_BEFORE_1970 + 1L)));
  }
}
