package dev.millrace.cli.output;

import static java.util.stream.Collectors.joining;

import java.util.List;

/// The parts that the self-contained pages share. Whatever is not markup goes through [#escape].
final class Html {
  @SuppressWarnings("InlineFormatString") // The page reads better on its own.
  private static final String PAGE =
      """
      <!doctype html>
      <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width">
      <title>%s</title>
      <style>
      body { font: 15px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; color: #1c2530 }
      table { border-collapse: collapse; width: 100%% }
      th, td { padding: .2em .6em; text-align: right; border-bottom: 1px solid #dde3ea }
      .stages th:last-child, .stages td:last-child, .chart td { text-align: left }
      .chart td:first-child { width: 42%% }
      .bar { display: inline-block; height: .9em; margin-right: .5em; background: #4878a8 }
      .scores { width: auto } .scores th:first-child, .scores td:first-child { text-align: left }
      .warning { border-left: 4px solid #c8502d; padding-left: .8em }
      .limit { background: #c8502d }
      .matrix { display: block; overflow-x: auto }
      pre { background: #f3f5f8; padding: 1em; white-space: pre-wrap }
      svg { width: 30em; max-width: 100%%; font-size: 12px }
      </style>
      %s
      </html>
      """;

  private Html() {}

  static String page(String title, String... parts) {
    return PAGE.formatted(escape(title), String.join("\n", parts));
  }

  static String text(String tag, String text) {
    return "<" + tag + ">" + escape(text) + "</" + tag + ">";
  }

  static String row(String tag, List<String> cells) {
    return cells.stream().map(cell -> text(tag, cell)).collect(joining("", "<tr>", "</tr>\n"));
  }

  /// Returns a table whose first row is its header.
  static String table(List<List<String>> rows) {
    return "<table class=\"scores\">"
        + row("th", rows.getFirst())
        + rows.stream().skip(1).map(cells -> row("td", cells)).collect(joining())
        + "</table>";
  }

  static String escape(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }
}
