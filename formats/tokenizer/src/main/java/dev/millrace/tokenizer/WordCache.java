package dev.millrace.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// Tokenises a text word by word, and remembers the tokens of recent words. The library spends most
/// of its time on offsets, which its Java binding cannot turn off. It is thread-safe.
final class WordCache {
  /// They take about 25 MB when all are used.
  private static final int SLOTS = 1 << 18;

  private static final int LONGEST_KEPT = 96;

  /// Its fields are final, so a thread that finds it in a slot sees them whole.
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Word(int hash, byte[] text, long[] tokens) {}

  private final @Nullable Word[] slots = new Word[SLOTS];
  private final Function<String, long[]> encoder;
  private final WordBorders borders;
  private final long[] before;
  private final long[] after;

  /// Takes the library's encoder, and the special tokens that go around each text.
  WordCache(WordBorders borders, Function<String, long[]> encoder, long[] before, long[] after) {
    this.borders = borders;
    this.encoder = encoder;
    this.before = before;
    this.after = after;
  }

  /// Takes valid UTF-8.
  long[] encode(byte[] text) {
    long[] tokens = Arrays.copyOf(before, before.length + 16 + text.length / 3);
    int count = before.length;
    for (int from = 0, to = 0; from < text.length; from = to) {
      to = borders.after(text, from);
      long[] word = tokensOf(text, from, to);
      if (count + word.length > tokens.length) {
        tokens = Arrays.copyOf(tokens, 2 * (count + word.length));
      }
      for (long token : word) {
        tokens[count++] = token;
      }
    }
    tokens = Arrays.copyOf(tokens, count + after.length);
    System.arraycopy(after, 0, tokens, count, after.length);
    return tokens;
  }

  /// A word lies in one of two slots. A new one takes the second, and moves up if it comes again.
  private long[] tokensOf(byte[] text, int from, int to) {
    int hash = 0;
    for (int at = from; at < to; at++) {
      hash = 31 * hash + text[at];
    }
    int slot = ((hash * 0x9e3779b9) >>> Integer.numberOfLeadingZeros(SLOTS - 1)) & ~1;
    Word first = slots[slot];
    if (first != null
        && first.hash == hash
        && Arrays.equals(first.text, 0, first.text.length, text, from, to)) {
      return first.tokens;
    }
    Word second = slots[slot + 1];
    if (second != null
        && second.hash == hash
        && Arrays.equals(second.text, 0, second.text.length, text, from, to)) {
      slots[slot] = second;
      slots[slot + 1] = first;
      return second.tokens;
    }
    long[] tokens = encoder.apply(new String(text, from, to - from, UTF_8));
    if (to - from <= LONGEST_KEPT) {
      slots[first == null ? slot : slot + 1] =
          new Word(hash, Arrays.copyOfRange(text, from, to), tokens);
    }
    return tokens;
  }
}
