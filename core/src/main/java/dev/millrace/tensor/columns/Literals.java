package dev.millrace.tensor.columns;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/// Single values that stand outside any column: in a filter, in statistics, or for a whole
/// partition.
///
/// In their plain form they are a `Boolean`, `Long`, `Double`, `BigDecimal`, `byte[]`, `Instant`,
/// `LocalTime` or `Duration`. A date, or a timestamp with no zone, is an `Instant` in UTC.
public final class Literals {
  /// What [#compare] gives for a NaN, and for values of different kinds.
  public static final int UNORDERED = 2;

  private static final DateTimeFormatter MOMENT =
      new DateTimeFormatterBuilder()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .optionalStart()
          .appendLiteral('T')
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .optionalStart()
          .appendOffsetId()
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  private Literals() {}

  /// Returns the plain form of what [Column#get] gives, or of any usual Java value.
  public static Object plain(Object value) {
    return switch (value) {
      case Long _, Double _, byte[] _, BigDecimal _ -> value;
      case Float number -> number.doubleValue();
      case BigInteger number -> new BigDecimal(number);
      case Number number -> number.longValue();
      case CharSequence _, UUID _ -> value.toString().getBytes(UTF_8);
      case LocalDate day -> day.atStartOfDay().toInstant(ZoneOffset.UTC);
      case LocalDateTime time -> time.toInstant(ZoneOffset.UTC);
      case OffsetDateTime time -> time.toInstant();
      case ZonedDateTime time -> time.toInstant();
      default -> value;
    };
  }

  /// Returns the plain value that a text spells, for a column of `kind`, or empty if it spells
  /// none.
  public static Optional<Object> parse(String text, Kind kind) {
    try {
      return Optional.ofNullable(
          switch (kind) {
            case BOOL -> text.matches("(?i)true|false") ? Boolean.valueOf(text) : null;
            case TEXT, BINARY, JSON, UUID -> text.getBytes(UTF_8);
            case DATE, TIMESTAMP ->
                plain(
                    MOMENT.parseBest(
                        text.replace(' ', 'T'),
                        OffsetDateTime::from,
                        LocalDateTime::from,
                        LocalDate::from));
            case TIME -> LocalTime.parse(text);
            case DURATION -> Duration.parse(text);
            case FLOAT16, BFLOAT16, FLOAT32, FLOAT64 ->
                Double.valueOf(text.replaceFirst("(?i)inf$", "Infinity"));
            default ->
                text.matches("-?\\d{1,18}") ? (Object) Long.valueOf(text) : new BigDecimal(text);
          });
    } catch (DateTimeException | NumberFormatException _) {
      return Optional.empty();
    }
  }

  /// Compares two plain values, and gives -1, 0, 1 or [#UNORDERED].
  public static int compare(Object one, Object other) {
    return switch (one) {
      case Long a when other instanceof Long b -> Long.compare(a, b);
      case byte[] a when other instanceof byte[] b -> Integer.signum(Arrays.compareUnsigned(a, b));
      case Number a when other instanceof Number b -> compareNumbers(a, b);
      case Instant a when other instanceof Instant b -> Integer.signum(a.compareTo(b));
      case Boolean a when other instanceof Boolean b -> Boolean.compare(a, b);
      case LocalTime a when other instanceof LocalTime b -> Integer.signum(a.compareTo(b));
      case Duration a when other instanceof Duration b -> Integer.signum(a.compareTo(b));
      default -> UNORDERED;
    };
  }

  private static int compareNumbers(Number one, Number other) {
    if (one instanceof Double || other instanceof Double) {
      double a = one.doubleValue();
      double b = other.doubleValue();
      return a < b ? -1 : a > b ? 1 : a == b ? 0 : UNORDERED;
    }
    return exact(one).compareTo(exact(other));
  }

  private static BigDecimal exact(Number number) {
    return number instanceof BigDecimal exact ? exact : BigDecimal.valueOf(number.longValue());
  }

  /// Returns a column in which every row has one plain value, or null.
  public static Column repeated(Field field, @Nullable Object value, int rows) {
    ColumnType type = field.type();
    if (value == null) {
      return Column.nulls(type, rows);
    }
    var one = new ColumnBuilder(type, 1);
    boolean fits =
        switch (value) {
          case byte[] bytes ->
              setBytes(
                  one,
                  type.kind() == Kind.UUID
                      ? HexFormat.of().parseHex(new String(bytes, UTF_8).replace("-", ""))
                      : bytes);
          case Number number when type.kind() == Kind.DECIMAL ->
              setBytes(one, exact(number).setScale(type.scale()).unscaledValue().toByteArray());
          case Double number -> one.setDouble(0, number);
          case Number number -> one.setLong(0, exact(number).longValueExact());
          case Boolean flag -> one.setLong(0, flag ? 1 : 0);
          case Instant time ->
              one.setLong(
                  0,
                  type.kind() == Kind.DATE
                      ? LocalDate.ofInstant(time, ZoneOffset.UTC).toEpochDay()
                      : ticks(time.getEpochSecond(), time.getNano(), type));
          case LocalTime time -> one.setLong(0, ticks(0, time.toNanoOfDay(), type));
          default -> false;
        };
    if (!fits) {
      throw TextValues.misfit(field.name(), value.toString(), type);
    }
    return RecordBatch.gather(
            List.of(new RecordBatch(new Schema(List.of(field)), 1, List.of(one.build(1)))),
            new int[rows],
            new int[rows])
        .column(0);
  }

  private static boolean setBytes(ColumnBuilder one, byte[] bytes) {
    one.setBytes(0, bytes, 0, bytes.length);
    return true;
  }

  private static long ticks(long seconds, long nanos, ColumnType type) {
    return seconds * Math.powExact(10L, type.scale())
        + nanos / Math.powExact(10L, 9 - type.scale());
  }

  /// Returns the plain value of an integer as a column of `type` holds it: days for a date, and
  /// ticks for a time.
  public static Object ofStored(long stored, ColumnType type) {
    if (type.kind() == Kind.DECIMAL) {
      return BigDecimal.valueOf(stored, type.scale());
    }
    if (!type.kind().isTemporal()) {
      return stored;
    }
    var one = new ColumnBuilder(type, 1);
    var _ = one.setLong(0, stored);
    return plain(requireNonNull(one.build(1).get(0)));
  }
}
