package dev.millrace.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.huggingface.tokenizers.jni.LibUtils;
import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import dev.millrace.codec.bytes.Content;
import dev.millrace.codec.bytes.Encodings;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.operator.Step;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// Turns text into token ids, with Hugging Face's tokenizers library and a `tokenizer.json`.
///
/// ```java
/// var tokenizer = Tokenizer.load("gs://bucket/tokenizer.json");
/// Dataset<Row> rows = JsonLines.read("corpus", bytes("text")).map(tokenizer.encoder("text", "tokens"));
/// ```
///
/// It never cuts or pads text, even if the file says to, unless you call [#truncate]. Nor does it
/// apply BPE dropout. It is immutable and thread-safe.
public final class Tokenizer {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final String FLAVOR = "RUST_FLAVOR";
  private static final String PROBE = "a b, 1";

  /// The library draws BPE's dropout from a generator that cannot be seeded. A vocabulary's entry
  /// of that name has an integer.
  private static final Pattern DROPOUT = Pattern.compile("\"dropout\"\\s*:\\s*\\d+[.eE][-+\\deE]*");

  /// The library's tokenizer, which is freed with this object.
  private record Handle(long address) {
    long[] encode(String text, boolean specialTokens) {
      try {
        long encoding = TokenizersLibrary.LIB.encode(address, text, specialTokens);
        try {
          return TokenizersLibrary.LIB.getTokenIds(encoding);
        } finally {
          TokenizersLibrary.LIB.deleteEncoding(encoding);
        }
      } finally {
        Reference.reachabilityFence(this);
      }
    }
  }

  private final byte[] json;
  private final boolean specialTokens;
  private final int most;
  private final Handle handle;

  /// Null if texts go to the library whole.
  private final @Nullable WordCache words;

  private Tokenizer(byte[] json, boolean specialTokens, int most) {
    loadLibrary();
    long address =
        TokenizersLibrary.LIB.createTokenizerFromString(
            DROPOUT.matcher(new String(json, UTF_8)).replaceAll("\"dropout\": null"));
    this.json = json;
    this.specialTokens = specialTokens;
    this.most = most;
    this.handle = new Handle(address);
    CLEANER.register(handle, () -> TokenizersLibrary.LIB.deleteTokenizer(address));
    TokenizersLibrary.LIB.disablePadding(address);
    if (most == 0) {
      TokenizersLibrary.LIB.disableTruncation(address);
    } else {
      TokenizersLibrary.LIB.setTruncation(address, most, "LONGEST_FIRST", 0);
    }
    this.words =
        most > 0
            ? null
            : WordBorders.of(json)
                .map(borders -> wordCache(borders, handle, specialTokens))
                .orElse(null);
  }

  /// Returns null unless the special tokens are the same around every text.
  private static @Nullable WordCache wordCache(
      WordBorders borders, Handle handle, boolean specialTokens) {
    long[] around = handle.encode("", specialTokens);
    for (int before = 0; before <= around.length; before++) {
      var cache =
          new WordCache(
              borders,
              text -> handle.encode(text, false),
              Arrays.copyOf(around, before),
              Arrays.copyOfRange(around, before, around.length));
      if (handle.encode(PROBE, false).length > 0
          && Arrays.equals(
              cache.encode(PROBE.getBytes(UTF_8)), handle.encode(PROBE, specialTokens))) {
        return cache;
      }
    }
    return null;
  }

  /// Loads the library that is in DJL's jar. Beside a GPU, DJL would otherwise download another.
  private static synchronized void loadLibrary() {
    boolean unset = System.getProperties().putIfAbsent(FLAVOR, "cpu") == null;
    try {
      LibUtils.checkStatus();
    } finally {
      if (unset) {
        System.clearProperty(FLAVOR);
      }
    }
  }

  /// Reads a `tokenizer.json`, from a disk or a bucket.
  ///
  /// @throws DataException if the file is not a tokenizer
  public static Tokenizer load(String path) {
    byte[] json = DataFile.of(path).read();
    loadLibrary();
    try {
      return new Tokenizer(json, true, 0);
    } catch (RuntimeException e) {
      throw new DataException(
          Content.refusalOf(json).orElse("this is not a tokenizer.json: " + e.getMessage()),
          Origin.ofFile(path),
          null,
          e);
    }
  }

  /// Returns this tokenizer without the tokens that the file adds around each text, such as
  /// `[CLS]`.
  public Tokenizer withoutSpecialTokens() {
    return new Tokenizer(json, false, most);
  }

  /// Returns a tokenizer that cuts each text to at most `tokens`, special tokens included.
  public Tokenizer truncate(int tokens) {
    int added = encode("").length;
    if (tokens <= added) {
      throw new IllegalArgumentException(
          "the length must be " + (added + 1) + " or more, but is " + tokens);
    }
    return new Tokenizer(json, specialTokens, tokens);
  }

  /// Returns the ids of the tokens of `text`.
  public long[] encode(String text) {
    return encode(text.getBytes(UTF_8));
  }

  private long[] encode(byte[] text) {
    return words != null
        ? words.encode(text)
        : handle.encode(new String(text, UTF_8), specialTokens);
  }

  /// Returns the step for `map` that replaces the feature `text` by `tokens`, an int64 list. It
  /// runs in parallel unasked.
  public Function<Row, Row> encoder(String text, String tokens) {
    Feature<BytesTensor> from = Feature.bytes(text);
    Feature<LongTensor> to = Feature.int64(tokens).variableLength();
    return Step.of(
        "tokenize",
        List.of(text, tokens, UUID.nameUUIDFromBytes(json), specialTokens, most).toString(),
        false,
        row -> {
          BytesTensor value = row.get(from);
          if (value.size() != 1 || !Encodings.isUtf8(value.toList().getFirst())) {
            throw new DataException("'" + text + "' must be one text in UTF-8");
          }
          return row.without(text).with(to, LongTensor.wrap(encode(value.toList().getFirst())));
        });
  }
}
