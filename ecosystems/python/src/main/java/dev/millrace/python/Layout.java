package dev.millrace.python;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.tensor.Shape;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/// Where the arrays of some batches will lie in one segment, and how to write them. A segment can
/// be taken only once their sizes are known.
final class Layout {
  /// Arrays start at a cache line, which suits every type.
  private static final int ALIGNMENT = 64;

  /// Tells Python where a column is. It is called after the column has been written.
  interface Described {
    void describe(JsonGenerator json) throws IOException;
  }

  /// One array of NumPy's.
  ///
  /// @param segment 0 for the layout's own segment, or else the number of one that was [#joined]
  record Placed(String dtype, Shape shape, int segment, long offset) implements Described {
    @Override
    public void describe(JsonGenerator json) throws IOException {
      json.writeStartArray();
      json.writeString(dtype);
      json.writeArray(shape.toArray(), 0, shape.rank());
      json.writeNumber(segment);
      json.writeNumber(offset);
      json.writeEndArray();
    }
  }

  private final List<Consumer<MemorySegment>> fillings = new ArrayList<>();
  private final List<MemorySegment> joined = new ArrayList<>();
  private long bytes;

  /// Returns the offset of so many unused bytes.
  long reserve(long size) {
    long offset = Math.ceilDiv(bytes, ALIGNMENT) * ALIGNMENT;
    bytes = offset + size;
    return offset;
  }

  /// Adds work that is given the whole segment.
  void whenTaken(Consumer<MemorySegment> filling) {
    fillings.add(filling);
  }

  /// Returns the offset of so many bytes, which `filling` will write.
  long add(long size, Consumer<MemorySegment> filling) {
    long offset = reserve(size);
    whenTaken(all -> filling.accept(all.asSlice(offset, size)));
    return offset;
  }

  /// Returns the offset that the first bytes of `source` will have.
  long add(MemorySegment source, long size) {
    return add(size, out -> out.copyFrom(source.asSlice(0, size)));
  }

  /// Returns the number of another segment, which has been written already.
  int join(MemorySegment written) {
    joined.add(written);
    return joined.size();
  }

  List<MemorySegment> joined() {
    return joined;
  }

  long bytes() {
    return bytes;
  }

  /// Returns the work that has been added since the last call.
  Consumer<MemorySegment> takeFillings() {
    List<Consumer<MemorySegment>> taken = List.copyOf(fillings);
    fillings.clear();
    return memory -> taken.forEach(filling -> filling.accept(memory));
  }
}
