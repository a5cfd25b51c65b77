package dev.millrace.csv;

/// What a quote means in a table. See [CsvReader#quoting].
public enum Quoting {
  /// A cell may be quoted, and a quote inside it is doubled, as in RFC 4180 and Excel. A backslash
  /// is plain text.
  DOUBLED,

  /// A cell may be quoted, and a quote or a backslash inside it has a backslash before it, as Spark
  /// writes.
  BACKSLASH,

  /// Quotes are plain text, as in many TSV files.
  NONE
}
