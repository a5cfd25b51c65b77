package dev.millrace.auto.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.auto.infer.Spellings;
import dev.millrace.error.DataException;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.engine.inputs.DateSpelling;
import dev.millrace.train.state.TrainingValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/// Compares the texts that a model is given with those that it was trained on. It gives categories
/// the spelling that they had in training, counts those that are new, and checks dates.
final class TextInputs {
  /// A larger share of new categories draws a warning.
  private static final double MOST_NEW = 0.2;

  private record Counts(Spellings spellings, LongAdder all, LongAdder unknown) {}

  private final Map<String, DateSpelling> dates;
  private final Map<String, Counts> categories;
  private final Map<String, String> firstUnknown = new ConcurrentSkipListMap<>();

  TextInputs(TrainingValues values) {
    dates =
        values.dateSpellings().entrySet().stream()
            .collect(
                Collectors.toMap(Map.Entry::getKey, date -> DateSpelling.valueOf(date.getValue())));
    categories =
        values.categories().entrySet().stream()
            .collect(
                Collectors.toMap(
                    Map.Entry::getKey,
                    known ->
                        new Counts(
                            new Spellings(known.getValue()), new LongAdder(), new LongAdder())));
  }

  /// Returns the row with its categories spelled as in training.
  ///
  /// @throws DataException if a date cannot be read
  Row respelled(Row row) {
    dates.forEach((name, spelling) -> {
      if (row.find(name).orElse(null) instanceof BytesTensor text) {
        spelling.check(name, text.reshape().getString());
      }
    });
    Row result = row;
    for (Map.Entry<String, Counts> feature : categories.entrySet()) {
      String name = feature.getKey();
      if (row.find(name).orElse(null) instanceof BytesTensor texts) {
        BytesTensor known = respelled(name, texts, feature.getValue());
        result = known.equals(texts) ? result : result.with(name, known);
      }
    }
    return result;
  }

  private BytesTensor respelled(String name, BytesTensor texts, Counts counts) {
    var values = new ArrayList<byte[]>();
    for (byte[] value : texts.toList()) {
      String text = new String(value, UTF_8);
      Optional<String> known = counts.spellings.known(text);
      if (!text.isEmpty()) {
        counts.all.increment();
        if (known.isEmpty()) {
          counts.unknown.increment();
          firstUnknown.putIfAbsent(name, text);
        }
      }
      values.add(text.isEmpty() ? value : known.map(same -> same.getBytes(UTF_8)).orElse(value));
    }
    return BytesTensor.of(values).reshape(texts.shape().toArray());
  }

  /// Returns a warning for each feature of which many values were new.
  List<String> warnings() {
    var warnings = new ArrayList<String>();
    firstUnknown.forEach((name, example) -> {
      Counts counts = requireNonNull(categories.get(name));
      double share = counts.unknown.doubleValue() / counts.all.doubleValue();
      if (share > MOST_NEW) {
        warnings.add(
            String.format(
                Locale.ROOT,
                "warning: %.0f%% of the values of '%s' are not in the training data, such as '%.80s'. The model has learnt nothing about them",
                100 * share,
                name,
                example));
      }
    });
    return warnings;
  }
}
