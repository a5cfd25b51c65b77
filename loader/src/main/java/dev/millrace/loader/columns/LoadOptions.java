package dev.millrace.loader.columns;

import dev.millrace.format.ReadSettings;
import dev.millrace.image.Images;
import dev.millrace.image.Interpolation;
import dev.millrace.loader.lanes.Geometry;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Row;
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
  public record Weighted(List<String> paths, double weight) {}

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
      String column, int length, OptionalLong separator, long padding, Map<String, Long> fills) {}

  public List<Weighted> sources = List.of();
  public ReadSettings settings = ReadSettings.defaults();
  public int batchSize = 1;
  public boolean shuffles = true;
  public long seed;
  public boolean dropsLast;
  public boolean stopsAtFirst;
  public long skippedErrors;

  /// How much the lanes mix at a time. It decides the order, so only tests change it.
  public long windowsBytes = Geometry.WINDOWS_BYTES;

  public String split = "train";
  public double validationSplit;
  public List<String> classes = List.of();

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
