package dev.millrace.train.engine.inputs;

import java.util.List;
import java.util.Locale;
import java.util.function.IntConsumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.op.strings.Lower;
import org.tensorflow.op.strings.StringSplit;
import org.tensorflow.types.TString;

/// Gives each word of a text the token of its hash. A word is a run of letters, marks and digits,
/// in lower case. In scripts that are written with no spaces, each character is a word.
public record Words(int buckets) implements TokenSource {
  private static final String WORD = "\\p{L}\\p{M}\\p{N}";

  /// Thai, kana and the common Chinese characters. Java and TensorFlow spell the names of scripts
  /// differently.
  private static final String UNSPACED = "\\x{e00}-\\x{e7f}\\x{3040}-\\x{30ff}\\x{3400}-\\x{9fff}";

  private static final Pattern ONE =
      Pattern.compile("[" + WORD + "&&[^" + UNSPACED + "]]+|[" + WORD + "]");

  /// Returns the words of `text`.
  public static Stream<String> in(String text) {
    return ONE.matcher(text).results().map(word -> word.group().toLowerCase(Locale.ROOT));
  }

  @Override
  public int size() {
    return buckets + 1;
  }

  @Override
  public List<Object> identity() {
    return List.of("words", (long) buckets);
  }

  @Override
  public void tokens(FeatureValues values, int index, IntConsumer out) {
    in(values.text(index)).forEach(word -> out.accept(1 + (int) (SipHash.of(word) % buckets)));
  }

  @Override
  public TokenOps ops(Ops tf, Operand<?> values) {
    Operand<TString> valid =
        tf.strings.unicodeTranscode(RawOperands.text(values), "UTF-8", "UTF-8");
    Operand<TString> spaced =
        tf.strings.staticRegexReplace(
            tf.strings.staticRegexReplace(valid, "[" + UNSPACED + "]", " \\0 "),
            "[^" + WORD + "]+",
            " ");
    StringSplit words =
        tf.strings.stringSplit(tf.strings.lower(spaced, Lower.encoding("utf-8")), tf.constant(""));
    return new TokenOps(
        tf.math.add(
            tf.math.floorMod(SipHash.ops(tf, words.values()), tf.constant((long) buckets)),
            tf.constant(1L)),
        tf.gather(words.indices(), tf.constant(0), tf.constant(1)));
  }
}
