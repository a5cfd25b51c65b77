package dev.millrace.python;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.Share;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.operator.PlacedColumn;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Writes the shares of one pass into shared memory. Several threads may write at once.
final class GroupWriter {
  private final BatchWriter writer;
  private final Loan loan;
  private final Supplier<RecordBatch> example;
  private final ShareColumns.Extras extras;
  private volatile Group.@Nullable Form latest;

  /// Makes a writer.
  ///
  /// @param example gives a batch that shows the columns, if the first share has no rows
  GroupWriter(
      BatchWriter writer, Loan loan, Supplier<RecordBatch> example, ShareColumns.Extras extras) {
    this.writer = writer;
    this.loan = loan;
    this.example = example;
    this.extras = extras;
  }

  Loan loan() {
    return loan;
  }

  /// Chooses the forms from the pass's first share, so that they do not depend on which thread is
  /// first. It is called before any is written.
  void settle(Share<Row> first) {
    if (latest == null) {
      var _ =
          formOf(
              first.batch().isEmpty() && first.batch().globalTokens().isEmpty()
                  ? example.get()
                  : ShareColumns.of(first.batch()));
    }
  }

  private Group.Form formOf(RecordBatch columns) {
    Group.Form known = latest;
    if (known == null || !known.schema().equals(columns.schema())) {
      known = new Group.Form(columns.schema(), writer.widthsIn(columns));
      latest = known;
    }
    return known;
  }

  /// A batch that has its places in a [Layout].
  private record Laid(
      Group.Form form,
      Share<Row> share,
      List<Layout.Described> columns,
      Consumer<MemorySegment> filling) {}

  /// Returns the one group once for each share, as far as the first that cannot be written.
  Chunk<Group> write(Chunk<Share<Row>> shares) {
    var layout = new Layout();
    var laid = new ArrayList<Laid>();
    RuntimeException failure = null;
    try {
      shares.elements(0, shares.size()).forEach(share -> laid.add(layOut(share, layout)));
    } catch (RuntimeException e) {
      failure = e;
    }
    MemorySegment memory = loan.allocate(layout.bytes());
    var written = new ArrayList<Group.Written>();
    try {
      laid.forEach(batch -> written.add(write(batch, memory)));
    } catch (RuntimeException e) {
      failure = e;
    }
    var values = new Object[shares.size()];
    Arrays.fill(
        values,
        new Group(Stream.concat(Stream.of(memory), layout.joined().stream()).toList(), written));
    Chunk<Group> out = shares.<Group>withValues(values).endAt(values.length, 0);
    return failure == null ? out : out.failAt(written.size(), failure);
  }

  private Laid layOut(Share<Row> share, Layout layout) {
    RecordBatch columns =
        share.batch().isEmpty()
            ? ShareColumns.empty(requireNonNull(latest).schema())
            : ShareColumns.of(share.batch());
    Group.Form form = formOf(columns);
    if (extras != ShareColumns.Extras.NONE) {
      columns = ShareColumns.withExtras(columns, share.batch(), extras);
      form =
          new Group.Form(
              columns.schema(), Arrays.copyOf(form.widths(), columns.schema().fields().size()));
    }
    return new Laid(form, share, writer.add(columns, form.widths(), layout), layout.takeFillings());
  }

  private static Group.Written write(Laid batch, MemorySegment memory) {
    batch.filling.accept(memory);
    var text = new StringWriter();
    try (JsonGenerator json = Message.JSON.createGenerator(text)) {
      json.writeStartArray();
      for (Layout.Described column : batch.columns) {
        column.describe(json);
      }
      json.writeEndArray();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Group.Written(
        batch.form,
        batch.share.batch().size(),
        batch.share.globalSize().orElseThrow(),
        batch.share.batch().globalTokens(),
        text.toString());
  }

  /// Frees the shared memory of a share that is passed over.
  void drop(Share<Row> share) {
    share
        .batch()
        .columns()
        .ifPresent(columns -> {
          for (int c = 0; c < columns.schema().fields().size(); c++) {
            if (columns.view(c) instanceof PlacedColumn placed) {
              loan.giveBack(placed.memory());
            }
          }
        });
  }
}
