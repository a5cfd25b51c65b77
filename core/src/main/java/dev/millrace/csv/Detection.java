package dev.millrace.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.bytes.Content;
import dev.millrace.bytes.Encodings;
import dev.millrace.bytes.Window;
import dev.millrace.storage.DataFile;
import dev.millrace.streams.DamagedStreamException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Finds the layout of one file from its first rows. It guesses nothing that the rows leave open.
final class Detection {
  private static final int HEAD_BYTES = 256 << 10;
  private static final int ROWS_FOR_SEPARATOR = 60;
  private static final int ROWS = 2000;
  private static final byte[] SEPARATORS = {',', ';', '\t', '|'};

  private final Options options;
  private final DataFile file;

  private Detection(Options options, DataFile file) {
    this.options = options;
    this.file = file;
  }

  /// Returns the layout, or null if the file has no row at all.
  static @Nullable Layout of(Options options, DataFile file) throws IOException {
    return new Detection(options, file).detect();
  }

  private @Nullable Layout detect() throws IOException {
    Charset charset =
        options.encoding != null
            ? options.encoding
            : Encodings.detect(file, Content.head(file, HEAD_BYTES));
    byte[] text = head(charset);
    String start = new String(text, 0, Math.min(text.length, 1024), UTF_8);
    if (start.indexOf(0) >= 0) {
      throw new DamagedStreamException(
          "this is not a CSV file: it holds zero bytes. If it is text, " + Encodings.CURE);
    }
    // Excel reads, and some programs write, a first line that names the separator.
    Matcher hint = Pattern.compile("\"?sep=([!-~\t])\"?[\r\n]").matcher(start);
    boolean hinted = hint.lookingAt();
    int above = options.titleRows != null ? options.titleRows : hinted ? 1 : 0;
    byte separator =
        options.separator != null
            ? (byte) options.separator.charValue()
            : hinted ? (byte) hint.group(1).charAt(0) : separator(text, above);
    Sample sample = sample(text, separator, above, ROWS);
    if (sample.filled().isEmpty()) {
      if (!new String(text, UTF_8)
          .lines()
          .skip(above)
          .allMatch(line -> line.replace((char) separator, ' ').replace("\"\"", "").isBlank())) {
        throw new DamagedStreamException("the header has a quote that is never closed");
      }
      return null;
    }
    boolean hasHeader = options.header != null ? options.header : options.names == null;
    Sample.Line first =
        options.titleRows != null || !hasHeader
            ? sample.filled().getFirst()
            : new HeaderSearch(file, sample).find();
    List<Sample.Line> data =
        sample.filled().stream()
            .filter(row ->
                row.number() > first.number() || (!hasHeader && row.number() == first.number()))
            .toList();
    if (hasHeader && options.header == null) {
      new HeaderSearch(file, sample).refuseData(first, data);
    }
    List<String> names = names(first, hasHeader, data);
    if (first.number() > sample.filled().getFirst().number()) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.DEBUG,
              file
                  + ": the header is line "
                  + first.number()
                  + ", and what stands above it is taken for a title");
    }
    long headerLines = hasHeader ? new String(first.text(), UTF_8).lines().count() : 0;
    return new Layout(
        charset,
        separator,
        sample.spaced(),
        first.number() + headerLines,
        hasHeader ? first.text() : new byte[0],
        names,
        DecimalMarks.of(options, file, separator, names, data));
  }

  /// Returns the first whole lines as UTF-8: enough of them, even if they are long.
  private byte[] head(Charset charset) throws IOException {
    try (Window window = Encodings.open(file, charset, 0)) {
      for (long size = HEAD_BYTES; ; size *= 4) {
        boolean more;
        try {
          more = window.fill((int) Math.min(size, options.limit.bytes() + (long) HEAD_BYTES));
        } catch (DamagedStreamException e) {
          if (window.available() == 0) {
            throw e;
          }
          more = false;
        }
        byte[] text = window.copy(0, window.available());
        int[] ends =
            IntStream.range(0, text.length)
                .filter(i -> text[i] == '\n' || text[i] == '\r')
                .toArray();
        if (!more || ends.length >= 16 || size > options.limit.bytes()) {
          if (more && ends.length == 0) {
            throw new DamagedStreamException("the first line is longer than " + options.limit);
          }
          return more ? Arrays.copyOf(text, ends[ends.length - 1] + 1) : text;
        }
      }
    }
  }

  private static Sample sample(byte[] text, byte separator, int above, int rows)
      throws IOException {
    Sample sample = below(Sample.of(text, separator, false, above + rows), above);
    String gap = (char) separator + " ";
    // Only if every separator outside quotes has its space is the space no part of the value.
    List<String> lines =
        sample.filled().stream()
            .map(row -> new String(row.text(), UTF_8).replaceAll(" ?(?:\"[^\"]*\")+", " q"))
            .filter(line -> line.indexOf(separator) >= 0)
            .toList();
    boolean spaced =
        separator != ' '
            && !lines.isEmpty()
            && lines.stream()
                .allMatch(line -> (line + " ").replace(gap, "").indexOf(separator) < 0);
    return spaced && lines.stream().anyMatch(line -> line.contains(gap))
        ? below(Sample.of(text, separator, true, above + rows), above)
        : sample;
  }

  private static Sample below(Sample sample, int above) {
    return new Sample(
        sample.separator(), sample.spaced(), sample.rows().stream().skip(above).toList());
  }

  private byte separator(byte[] text, int above) throws IOException {
    var samples = new ArrayList<Sample>();
    for (byte separator : SEPARATORS) {
      samples.add(sample(text, separator, above, ROWS_FOR_SEPARATOR));
    }
    // With decimal commas, one name above rows that split in two is one column of numbers.
    List<Sample.Line> byComma = samples.getFirst().filled();
    if (Objects.equals(options.decimalMark, ',')
        && byComma.stream()
            .skip(1)
            .allMatch(row -> Numerals.isNumber(new String(row.text(), UTF_8).strip()))
        && byComma.stream().limit(1).allMatch(row -> row.width() == 1)) {
      return ';';
    }
    long best = samples.stream().mapToLong(Sample::agreement).max().orElse(0);
    List<Sample> tied = samples.stream().filter(sample -> sample.agreement() == best).toList();
    if (best == 0) {
      return singleColumnSeparator(samples);
    }
    // A tab is rarely part of a value, and the other separators often are.
    if (tied.size() == 1 || tied.stream().anyMatch(sample -> sample.separator() == '\t')) {
      return tied.size() == 1 ? tied.getFirst().separator() : (byte) '\t';
    }
    throw new DamagedStreamException(
        "the separator is ambiguous: "
            + tied.stream()
                .map(sample -> "'" + (char) sample.separator() + "'")
                .collect(joining(" and "))
            + " both fit. Set it (separator(...), or --separator)");
  }

  /// Most rows have one cell. If the first has more, its separator is kept, so that short rows
  /// fail.
  private static byte singleColumnSeparator(List<Sample> samples) {
    return samples.stream()
        .filter(sample -> !sample.filled().isEmpty() && sample.filled().getFirst().width() > 1)
        .map(Sample::separator)
        .findFirst()
        .orElse((byte) ',');
  }

  private List<String> names(Sample.Line first, boolean hasHeader, List<Sample.Line> data) {
    if (first.cells() == null || !Encodings.isUtf8(first.text())) {
      throw HeaderSearch.failure(
          file,
          first,
          first.cells() == null
              ? "the quotes in this row are wrong"
              : "the text is not UTF-8; " + Encodings.CURE);
    }
    int used =
        Math.max(
            first.used(),
            Math.min(first.width(), data.stream().mapToInt(Sample.Line::used).max().orElse(0)));
    List<String> given =
        options.names != null
            ? options.names
            : hasHeader ? first.trimmed().subList(0, used) : Collections.nCopies(used, "");
    var names = new LinkedHashSet<String>();
    for (String name : given) {
      if (!names.add(name.isEmpty() ? "column_" + (names.size() + 1) : name)) {
        throw HeaderSearch.failure(
            file,
            first,
            "the column name '"
                + name
                + "' is used twice; rename one, or name all the columns (names(...), or --names with --header)");
      }
    }
    if (used < first.width() && options.names == null) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.DEBUG,
              file
                  + ": dropped "
                  + (first.width() - used)
                  + " last column(s) with no name and no values");
    }
    return List.copyOf(names);
  }
}
