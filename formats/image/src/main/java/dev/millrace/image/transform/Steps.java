package dev.millrace.image.transform;

import dev.millrace.image.decode.Decoding;
import dev.millrace.tensor.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// What an image step does, for [DeviceDecoding].
public interface Steps {
  /// Returns the name of the image's column.
  String feature();

  /// Returns how it decodes, or null if the image has been decoded.
  @Nullable Decoding decoding();

  List<Operation> operations();

  boolean isRandom();

  Row apply(Row row, long key);
}
