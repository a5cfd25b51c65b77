package dev.millrace.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.stream.JsonReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Says where a text can be cut, so that its parts give the same tokens as the whole: before each
/// space that follows a word and, for some tokenizers, before any other ASCII sign that does.
///
/// That holds where the pre-tokenizer always splits there, and nothing before it looks across such
/// a place. Only settings that are known to be so are accepted.
final class WordBorders {
  private static final String CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
  private static final String SPACES = "|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+";

  /// Those of Llama 3 and of Qwen.
  private static final Set<String> PATTERNS =
      Stream.of("\\p{N}{1,3}", "\\p{N}")
          .map(digits ->
              CONTRACTIONS
                  + "|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|"
                  + digits
                  + "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*"
                  + SPACES)
          .collect(toSet());

  private static final Set<String> DROP_SPACES =
      Set.of("BertPreTokenizer", "Whitespace", "WhitespaceSplit");
  private static final Set<String> BY_CHARACTER =
      Set.of("NFC", "NFD", "Lowercase", "StripAccents", "BertNormalizer");
  private static final Pattern ACROSS_A_BORDER = Pattern.compile("[^ ] ");
  private static final boolean[] IS_ALPHANUMERIC = new boolean[128];

  static {
    IntStream.range(0, IS_ALPHANUMERIC.length)
        .forEach(c -> IS_ALPHANUMERIC[c] = Character.isLetterOrDigit(c));
  }

  private final boolean cutsAtSigns;

  /// The first bytes of the added tokens, inside which no sign is a border.
  private final boolean[] beginsAdded = new boolean[256];

  private WordBorders(boolean cutsAtSigns, List<String> added) {
    this.cutsAtSigns = cutsAtSigns;
    added.stream()
        .filter(token -> !token.isBlank())
        .forEach(token -> beginsAdded[token.getBytes(UTF_8)[0] & 0xff] = true);
  }

  /// Returns the next border after `from` in valid UTF-8, or the text's end.
  int after(byte[] text, int from) {
    boolean atSigns = cutsAtSigns;
    for (int at = from + 1; at < text.length; at++) {
      byte before = text[at - 1];
      atSigns &= !beginsAdded[before & 0xff];
      if (text[at] >= 0
          && !IS_ALPHANUMERIC[text[at]]
          && (text[at] == ' '
              ? endsWord(text, at - 1)
              : atSigns && before >= 0 && IS_ALPHANUMERIC[before])) {
        return at;
      }
    }
    return text.length;
  }

  /// Returns whether the character that ends at `last` is visible ASCII, or a letter.
  private static boolean endsWord(byte[] text, int last) {
    if (text[last] >= 0) {
      return text[last] > ' ' && text[last] <= '~';
    }
    int first = last;
    while ((text[first] & 0xc0) == 0x80) {
      first--;
    }
    return Character.isLetter(new String(text, first, last + 1 - first, UTF_8).codePointAt(0));
  }

  /// Returns those of a `tokenizer.json`, or empty if none is known to be safe.
  static Optional<WordBorders> of(byte[] json) {
    var settings = new JsonObject();
    try (var reader =
        new JsonReader(new InputStreamReader(new ByteArrayInputStream(json), UTF_8))) {
      for (reader.beginObject(); reader.hasNext(); ) {
        String name = reader.nextName();
        if (name.equals("model")) {
          reader.skipValue();
        } else {
          settings.add(name, JsonParser.parseReader(reader));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    List<JsonObject> splitters = steps(settings.get("pre_tokenizer"), "pretokenizers");
    boolean dropsSpaces =
        !splitters.isEmpty()
            && splitters.stream().allMatch(step -> DROP_SPACES.contains(typeOf(step)));
    Set<String> normalizers = dropsSpaces ? BY_CHARACTER : Set.of("NFC");
    List<JsonObject> added = steps(settings.get("added_tokens"), "");
    boolean areSafe =
        (dropsSpaces || splitsBytes(splitters))
            && steps(settings.get("normalizer"), "normalizers").stream()
                .allMatch(step -> normalizers.contains(typeOf(step)))
            && added.stream()
                .noneMatch(token ->
                    is(token, "rstrip", false)
                        || is(token, "single_word", false)
                        || ACROSS_A_BORDER.matcher(token.get("content").getAsString()).find());
    return areSafe
        ? Optional.of(
            new WordBorders(
                !dropsSpaces && !is(splitters.getLast(), "add_prefix_space", true),
                added.stream().map(token -> token.get("content").getAsString()).toList()))
        : Optional.empty();
  }

  private static boolean splitsBytes(List<JsonObject> steps) {
    List<String> types = steps.stream().map(WordBorders::typeOf).toList();
    if (types.equals(List.of("ByteLevel")) || types.equals(List.of("Digits", "ByteLevel"))) {
      return is(steps.getLast(), "use_regex", true);
    }
    if (!types.equals(List.of("Split", "ByteLevel"))) {
      return false;
    }
    JsonObject split = steps.getFirst();
    JsonElement pattern = split.getAsJsonObject("pattern").get("Regex");
    return pattern != null
        && PATTERNS.contains(pattern.getAsString())
        && split.get("behavior").getAsString().equals("Isolated")
        && !is(split, "invert", false);
  }

  /// Returns the steps of a setting, which may be a sequence of them, a list, or null.
  private static List<JsonObject> steps(@Nullable JsonElement setting, String inSequence) {
    return switch (setting) {
      case JsonArray list ->
          list.asList().stream().flatMap(each -> steps(each, inSequence).stream()).toList();
      case JsonObject step ->
          step.has(inSequence) ? steps(step.get(inSequence), inSequence) : List.of(step);
      case null, default -> List.of();
    };
  }

  private static String typeOf(JsonObject step) {
    return step.has("type") ? step.get("type").getAsString() : "";
  }

  private static boolean is(JsonObject step, String name, boolean usually) {
    return step.has(name) ? step.get(name).getAsBoolean() : usually;
  }
}
