package dev.millrace.python;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.tensor.Schema;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/// Some batches that have been written into shared memory, and go to Python in one message.
///
/// @param segments the memory that they lie in, as [Layout.Placed] numbers it
record Group(List<MemorySegment> segments, List<Written> batches) {
  /// The columns of some batches, and the least width of each one's strings.
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Form(Schema schema, int[] widths) {}

  /// One batch.
  ///
  /// @param columns the description of its columns, in JSON
  record Written(Form form, int rows, int globalRows, OptionalLong globalTokens, String columns) {}

  long bytes() {
    return segments.stream().mapToLong(MemorySegment::byteSize).sum();
  }

  /// Writes the fields of its message, and gives its segments to Python.
  ///
  /// @param known the batch that Python was told of last. What is the same as there is left out.
  /// @return the one that it knows now
  @Nullable Written describe(
      @Nullable Written known, Pipeline pipeline, Loan loan, JsonGenerator json)
      throws IOException {
    json.writeArrayFieldStart("segments");
    for (MemorySegment memory : segments) {
      Ring.Segment segment = loan.passOn(memory);
      json.writeArray(
          new long[] {
            segment.number(), segment.offset(), segment.memory().byteSize(), memory.byteSize()
          },
          0,
          4);
    }
    json.writeEndArray();
    json.writeArrayFieldStart("batches");
    Written last = known;
    for (Written batch : batches) {
      json.writeStartObject();
      json.writeNumberField("rows", batch.rows);
      json.writeNumberField("global_rows", batch.globalRows);
      if (batch.globalTokens.isPresent()) {
        json.writeNumberField("global_tokens", batch.globalTokens.getAsLong());
      }
      if (last == null || !last.form.schema.equals(batch.form.schema)) {
        json.writeFieldName("fields");
        Fields.describe(batch.form.schema.fields(), pipeline, json);
        json.writeFieldName("widths");
        json.writeArray(batch.form.widths, 0, batch.form.widths.length);
      }
      if (last == null || !last.columns.equals(batch.columns)) {
        json.writeFieldName("columns");
        json.writeRawValue(batch.columns);
      }
      last = batch;
      json.writeEndObject();
    }
    json.writeEndArray();
    return last;
  }
}
