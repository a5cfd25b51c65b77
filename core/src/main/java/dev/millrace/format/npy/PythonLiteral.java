package dev.millrace.format.npy;

import dev.millrace.error.DataException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Parses the Python literal in a header: dicts, lists, tuples, strings, whole numbers and
/// booleans.
final class PythonLiteral {
  private static final int DEEPEST = 32;
  private static final Pattern TOKEN =
      Pattern.compile("\\s*+([\\[\\](){}:,]|u?'[^']*+'|u?\"[^\"]*+\"|\\d{1,18}L?|True|False)");

  private final Matcher tokens;
  private final int length;
  private String token = "";

  private PythonLiteral(String text) {
    this.tokens = TOKEN.matcher(text);
    this.length = text.length();
  }

  /// Returns a `Map`, a `List`, a `String`, a `Long` or a `Boolean`.
  ///
  /// @throws IllegalArgumentException if the text is none of them
  static Object parse(String text) {
    var literal = new PythonLiteral(text);
    literal.advance();
    return literal.value(0);
  }

  private void advance() {
    if (!tokens.lookingAt()) {
      throw new IllegalArgumentException("no value at " + tokens.regionStart());
    }
    token = tokens.group(1);
    tokens.region(tokens.end(), length);
  }

  /// Reads from the present token, and stops on the value's last.
  private Object value(int depth) {
    if (depth == DEEPEST) {
      throw new DataException(
          "the header is nested deeper than the limit of " + DEEPEST + " levels");
    }
    int bracket = "[({".indexOf(token);
    if (bracket < 0) {
      char last = token.charAt(token.length() - 1);
      return last == '\'' || last == '"'
          ? token.substring(token.indexOf(last) + 1, token.length() - 1)
          : last == 'e'
              ? (Object) token.equals("True")
              : (Object) Long.valueOf(token.replace("L", ""));
    }
    String closing = "])}".substring(bracket, bracket + 1);
    var items = new ArrayList<Object>();
    for (advance(); !token.equals(closing); ) {
      items.add(value(depth + 1));
      advance();
      if (token.equals(",") || token.equals(":")) {
        advance();
      }
    }
    if (!closing.equals("}")) {
      return items;
    }
    var entries = new HashMap<Object, Object>();
    for (int i = 0; i < items.size(); i += 2) {
      entries.put(items.get(i), items.get(i + 1));
    }
    return entries;
  }
}
