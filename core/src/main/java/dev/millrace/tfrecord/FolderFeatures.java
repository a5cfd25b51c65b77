package dev.millrace.tfrecord;

import dev.millrace.records.Records;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/// Adds the values of a file's `key=value` folders to its records. Protobuf merges two messages
/// that follow each other, so they are just appended.
record FolderFeatures(SortedMap<String, DType> types) {
  static final FolderFeatures NONE = new FolderFeatures(Collections.emptySortedMap());

  /// A leading zero marks a code, which stays text.
  private static final Pattern WHOLE = Pattern.compile("-?(0|[1-9]\\d{0,17})");

  private static final Pattern FRACTION = Pattern.compile("-?(0|[1-9]\\d{0,6})\\.\\d+(E-?\\d)?");

  static FolderFeatures of(List<DataFile> files) {
    var types = new TreeMap<String, DType>();
    files.forEach(file ->
        file.partitions()
            .forEach((key, value) -> types.merge(key, typeOf(value), FolderFeatures::wider)));
    return new FolderFeatures(types);
  }

  private static DType typeOf(String value) {
    return value.isEmpty() || WHOLE.matcher(value).matches()
        ? DType.INT64
        : FRACTION.matcher(value).matches() ? DType.FLOAT32 : DType.BYTES;
  }

  private static DType wider(DType one, DType other) {
    return one == DType.BYTES || other == DType.INT64 ? one : other;
  }

  /// Returns `records`, which are those of `file`, with the features added.
  Records<byte[]> to(Records<byte[]> records, DataFile file) {
    if (types.isEmpty()) {
      return records;
    }
    Row row = Row.empty();
    for (Map.Entry<String, String> folder : file.partitions().entrySet()) {
      String value = folder.getValue();
      if (!value.isEmpty()) {
        DType type = wider(types.getOrDefault(folder.getKey(), DType.INT64), typeOf(value));
        row =
            row.with(
                folder.getKey(),
                type == DType.INT64
                    ? LongTensor.of(Long.parseLong(value))
                    : type == DType.FLOAT32
                        ? FloatTensor.of(Float.parseFloat(value))
                        : BytesTensor.of(value));
      }
    }
    byte[] features = new Encoder().field(1, Encoder.features(row)).toBytes();
    return records.map(payload ->
        isExample(payload)
            ? ByteBuffer.allocate(payload.length + features.length)
                .put(payload)
                .put(features)
                .array()
            : payload);
  }

  /// Returns whether a payload is made of the fields of an `Example` or a `SequenceExample`. Any
  /// other is left as it is.
  private static boolean isExample(byte[] payload) {
    long at = 0;
    while (at < payload.length
        && (payload[(int) at] == Wire.tag(1, Wire.DELIMITED)
            || payload[(int) at] == Wire.tag(2, Wire.DELIMITED))) {
      long length = 0;
      int shift = 0;
      do {
        if (++at == payload.length || shift > 28) {
          return false;
        }
        length |= (payload[(int) at] & 0x7fL) << shift;
        shift += 7;
      } while (payload[(int) at] < 0);
      at += 1 + length;
    }
    return at == payload.length;
  }
}
