package dev.millrace.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.text.Packing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TokenizerTest {
  /// It asks for cutting and padding, as many published files do.
  private static final String JSON =
      """
      {"version": "1.0",
       "truncation": {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0},
       "padding": {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "?"},
       "pre_tokenizer": {"type": "WhitespaceSplit"},
       "post_processor": {"type": "BertProcessing", "cls": ["<", 1], "sep": [">", 2]},
       "model": {"type": "WordLevel", "unk_token": "?", "vocab": {"?": 0, "<": 1, ">": 2, "a": 3, "é": 4, "😀": 5}}}
      """;

  @TempDir Path folder;

  private Tokenizer load(String json) throws IOException {
    return Tokenizer.load(Files.writeString(folder.resolve("tokenizer.json"), json).toString());
  }

  @Test
  void textIsCutOnlyOnRequest() throws IOException {
    Tokenizer tokenizer = load(JSON);
    assertThat(tokenizer.encode("a é 😀 b")).containsExactly(1, 3, 4, 5, 0, 2);
    assertThat(tokenizer.withoutSpecialTokens().encode("a ".repeat(2000)))
        .hasSize(2000)
        .containsOnly(3);
    assertThat(tokenizer.truncate(4).encode("a é a a")).containsExactly(1, 3, 4, 2);
    assertThatThrownBy(() -> tokenizer.truncate(2)).hasMessageContaining("3 or more");
  }

  @Test
  void theStepFeedsPacking() throws IOException {
    Feature<LongTensor> tokens = Feature.int64("tokens").variableLength();
    Dataset<Row> packed =
        Dataset.of("a é", "é", "a a a")
            .map(text -> Row.of(Feature.bytes("text"), BytesTensor.scalar(text)))
            .map(load(JSON).withoutSpecialTokens().encoder("text", "tokens"))
            .apply(Packing.of(tokens, 5).separator(2));
    assertThat(packed.map(row -> row.get("tokens")).toList())
        .containsExactly(LongTensor.of(3, 4, 2, 4, 2), LongTensor.of(3, 3, 3, 2, 0));
  }

  @Test
  void badInputIsNamed() throws IOException {
    assertThatThrownBy(() -> load("{}"))
        .hasMessageContainingAll(folder.toString(), "not a tokenizer.json");
    assertThatThrownBy(
            Dataset.of(Row.of(Feature.bytes("text"), BytesTensor.scalar(new byte[] {-1})))
                    .map(load(JSON).encoder("text", "tokens"))
                ::toList)
        .hasMessageContaining("'text' must be one text in UTF-8");
  }

  @Test
  void dropoutIsNotApplied() throws IOException {
    Tokenizer tokenizer =
        load(
            """
            {"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"},
             "model": {"type": "BPE", "dropout": 0.5, "vocab": {"a": 0, "b": 1, "ab": 2, "dropout": 3}, "merges": ["a b"]}}
            """);
    assertThat(tokenizer.encode("ab ".repeat(100))).hasSize(100).containsOnly(2);
  }

  private static final String LLAMA_3 =
      """
      {"type": "Sequence", "pretokenizers": [{"type": "Split", "behavior": "Isolated", "invert": false, "pattern": {"Regex":
      "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^~r~n~p{L}~p{N}]?~p{L}+|~p{N}{1,3}| ?[^~s~p{L}~p{N}]+[~r~n]*|~s*[~r~n]+|~s+(?!~S)|~s+"}},
      {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": false}]}\
      """
          .replace("~", "\\\\");

  private static final String BYTES =
      "{\"type\": \"ByteLevel\", \"add_prefix_space\": %s, \"trim_offsets\": true, \"use_regex\": %s}";

  /// Every pair of some characters is merged, so a wrong cut changes the tokens.
  private static String pairs(String splitter, String normalizer, String added, String strips) {
    List<String> letters = "abs'1.ĠĊ▁Ã©Âł".chars().mapToObj(Character::toString).toList();
    List<String> merges =
        letters.stream().flatMap(one -> letters.stream().map(other -> one + " " + other)).toList();
    List<String> words =
        Stream.of(List.of("?", "<", ">"), letters, merges)
            .flatMap(List::stream)
            .map(word -> word.replace(" ", ""))
            .toList();
    return """
    {"version": "1.0", "pre_tokenizer": %s, "normalizer": %s, "post_processor": {"type": "BertProcessing", "cls": ["<", 1], "sep": [">", 2]},
    "added_tokens": [{"id": %d, "content": "%s", "single_word": false, "lstrip": true, "rstrip": %s, "normalized": false, "special": true}],
    "model": {"type": "BPE", "unk_token": "?", "vocab": {%s}, "merges": ["%s"]}}\
    """
        .formatted(
            splitter,
            normalizer,
            words.size(),
            added,
            strips,
            IntStream.range(0, words.size())
                .mapToObj(id -> "\"" + words.get(id) + "\": " + id)
                .collect(joining(", ")),
            String.join("\", \"", merges));
  }

  @Test
  void wordByWordGivesTheTokensOfTheWholeText() throws IOException {
    String plain = BYTES.formatted(false, true);
    Map<String, Boolean> kinds =
        Map.of(
            pairs(plain, "null", "<e>", "false"), true,
            pairs(BYTES.formatted(true, true), "{\"type\": \"NFC\"}", "  ", "false"), true,
            pairs(LLAMA_3, "null", "<e>", "false"), true,
            pairs("{\"type\": \"BertPreTokenizer\"}", "{\"type\": \"Lowercase\"}", "<e>", "false"),
                true,
            pairs(plain, "null", "<e>", "true"), false,
            pairs(plain, "null", "a b", "false"), false,
            pairs(
                    plain,
                    "{\"type\": \"Strip\", \"strip_left\": true, \"strip_right\": true}",
                    "<e>",
                    "false"),
                false,
            pairs(BYTES.formatted(false, false), "null", "<e>", "false"), false,
            pairs(
                    "{\"type\": \"Metaspace\", \"replacement\": \"▁\", \"split\": false}",
                    "null",
                    "<e>",
                    "false"),
                false);
    List<String> pieces =
        List.of(
            "a", "b", "'s", "1", ".", " ", " ", " ", "\n", "é", "e\u0301", "\u00a0", "\u2028",
            "\u001c", "\u0085", "<e>", "A", "😀");
    var random = new SplittableRandom(0);
    for (Map.Entry<String, Boolean> kind : kinds.entrySet()) {
      assertThat(WordBorders.of(kind.getKey().getBytes(UTF_8)).isPresent())
          .isEqualTo(kind.getValue());
      Tokenizer tokenizer = load(kind.getKey());
      Tokenizer whole = tokenizer.truncate(1000);
      for (int i = 0; i < 2000; i++) {
        String text =
            random
                .ints(random.nextInt(12), 0, pieces.size())
                .mapToObj(pieces::get)
                .collect(joining());
        assertThat(tokenizer.encode(text)).as(text).isEqualTo(whole.encode(text));
      }
    }
  }
}
