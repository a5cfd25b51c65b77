package dev.millrace.loader.columns;

import dev.millrace.format.Filter;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.UsageException;
import dev.millrace.image.Images;
import dev.millrace.image.Interpolation;
import dev.millrace.loader.lanes.Geometry;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Row;
import dev.millrace.text.Overlong;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// What a loader has been asked for. Python's `load` and `Loader` document the options.
///
/// Only a fresh copy is ever changed, before a loader is made from it.
public final class LoadOptions implements Cloneable {
  /// Paths that are read as one, and their weight in a mix.
  public record Weighted(List<String> paths, Weight weight) {}

  /// The weights of all the sources from a step of an epoch on, as a resumed run has changed them.
  public record Reweighting(long epoch, long step, List<Weight> weights) {}

  /// Decodes a column of images.
  ///
  /// @param column null to find it
  /// @param step makes the step for a column of that name
  public record Decoding(
      @Nullable String column, Function<String, ? extends Function<Row, Row>> step) {
    /// How a column is decoded that the files mark as images, if nothing else is asked for.
    public static final Decoding USUAL =
        new Decoding(
            null, column -> Images.decoder(column).likeTorchvision(Interpolation.BILINEAR, true));
  }

  /// Replaces the text in `column` by the tokens in `output`.
  public record Tokenizing(String column, String output, Function<Row, Row> step) {}

  /// Packs the documents in `column`.
  ///
  /// @param fills what other lists have at the separators and in the padding
  public record Pack(
      String column, int length, OptionalLong separator, long padding, Map<String, Long> fills) {
    public Pack {
      UsageException.atLeast(1, length, "the length");
    }
  }

  /// Makes batches of at most so many tokens.
  ///
  /// @param column the list whose length counts, or null to find it
  public record Budget(@Nullable String column, int tokens) {}

  public List<Weighted> sources = List.of();
  public ReadSettings settings = ReadSettings.defaults();
  public int batchSize = 1;
  public boolean shuffles = true;
  public long seed;
  public boolean dropsLast;
  public boolean stopsAtFirst;

  /// The number of batches in an epoch, or 0 for as many as the data gives.
  public long steps;

  public List<Reweighting> reweightings = List.of();
  public long skippedErrors;

  /// How much the lanes mix at a time. It decides the order, so only tests change it.
  public long windowsBytes = Geometry.WINDOWS_BYTES;

  public String split = "train";
  public double validationSplit;
  public List<String> classes = List.of();
  public Filter filter = Filter.NONE;

  /// By its path, the version of each table that is not read at its newest.
  public Map<String, String> versions = Map.of();

  /// The column each of whose values is drawn equally often, or null.
  public @Nullable String balance;

  public @Nullable List<String> columns;
  public Map<String, Object> defaults = Map.of();
  public Map<String, Kind> types = Map.of();
  public Set<String> lists = Set.of();
  public Set<String> nullable = Set.of();

  /// Whether structs stay whole and every type stays as it is stored, as for Arrow.
  public boolean exact;

  public @Nullable Decoding image;
  public @Nullable Tokenizing tokenizer;
  public @Nullable Pack pack;
  public boolean packsWhole;
  public @Nullable Budget budget;
  public Overlong overlong = Overlong.ERROR;

  /// If the sources are chats that Python has prepared, the folder that each was made from.
  public List<String> preparedFrom = List.of();

  /// Returns whether the rows' numbers of tokens decide the batches.
  public boolean countsTokens() {
    return pack != null || budget != null || !preparedFrom.isEmpty();
  }

  /// Returns the column that is tokenised, packed or counted, if there is one.
  public @Nullable String document() {
    return tokenizer != null
        ? tokenizer.column
        : pack != null
            ? pack.column
            : budget != null ? budget.column : preparedFrom.isEmpty() ? null : "input_ids";
  }

  /// Returns a copy with a change.
  public LoadOptions with(Consumer<LoadOptions> change) {
    try {
      var copy = (LoadOptions) clone();
      change.accept(copy);
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new LinkageError("it is Cloneable", e);
    }
  }

  /// Returns whether the rows that `validationSplit` holds out are the ones to read.
  public boolean readsHeldOut() {
    return validationSplit > 0 && List.of("validation", "valid", "val").contains(split);
  }

  /// Returns the part of a folder to read.
  public String part() {
    return readsHeldOut() ? "train" : split;
  }

  /// Returns the settings, with the types that a reader of text must know.
  public ReadSettings readSettings() {
    var stated = new LinkedHashMap<>(settings.statedTypes());
    types.forEach((name, kind) -> stated.put(name, ColumnType.of(kind).dtype().orElseThrow()));
    return new ReadSettings(
        settings.format(),
        settings.csvLayout(),
        stated,
        settings.sampleRows(),
        settings.maxRecordBytes(),
        settings.maxPixels(),
        settings.exifRotation(),
        settings.id());
  }
}
