package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Input;
import dev.millrace.engine.Ledger;
import dev.millrace.engine.Numbered;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Producer;
import dev.millrace.engine.UnaryPlan;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.storage.DataFile;

/// `audit`. Replayed from its start, since it must see the whole epoch.
///
/// What should come is found apart from the stages under audit: a numbered source is listed in its
/// own order, and readers note each record as they cut it from its file.
public record AuditPlan<T>(Plan<T> input) implements UnaryPlan<T, T> {
  public AuditPlan {
    input
        .stages()
        .filter(stage ->
            stage instanceof BatchPlan
                || stage instanceof WindowPlan
                || stage instanceof GroupPlan
                || stage instanceof ZipPlan
                || stage instanceof CachePlan
                || stage instanceof AuditPlan
                || stage.loops()
                || stage.describe().startsWith("cache(")
                || (stage.inputs().isEmpty()
                    && stage.files().isEmpty()
                    && !(stage instanceof Numbered)))
        .findFirst()
        .ifPresent(stage -> {
          throw new IllegalStateException(
              "an audit cannot follow the records through '"
                  + stage.describe()
                  + "'; put it before that stage");
        });
  }

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new AuditPlan<>(other);
  }

  @Override
  public String describe() {
    return "audit";
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    var expected = new Ledger();
    var delivered = new Ledger();
    return new Producer<>(context, from) {
      private final Input<T> in =
          own(new Input<>(context.withLedger(expected), 0, input, Position.START));

      @Override
      protected boolean fill(Chunk<T> out) {
        if (!in.advance()) {
          conclude(context, expected, delivered);
          return false;
        }
        Chunk<T> chunk = in.take(Integer.MAX_VALUE);
        int repeated = delivered.add(chunk);
        out.addAll(chunk, 0, repeated < 0 ? chunk.size() : repeated);
        if (repeated >= 0) {
          throw new DataException(
              "this record is delivered twice in one epoch",
              chunk.origin(repeated),
              describe(),
              null);
        }
        return true;
      }
    };
  }

  private void conclude(Context context, Ledger expected, Ledger delivered) {
    for (Plan<?> source : input.stages().filter(stage -> stage.inputs().isEmpty()).toList()) {
      if (source instanceof Numbered<?> numbered) {
        list(numbered, context, expected);
      } else {
        source.files().forEach(file -> expected.reading(file, false));
      }
    }
    expected
        .notIn(delivered)
        .ifPresent(missing -> {
          throw new DataException(
              "this is the first of "
                  + missing.count()
                  + " record(s) that were not delivered in this epoch",
              missing.first(),
              describe(),
              null);
        });
    expected
        .unfinished()
        .ifPresent(file -> {
          throw new DataException(
              "this file was not read to its end in this epoch",
              Origin.ofFile(file.path()),
              describe(),
              null);
        });
  }

  /// A listed file that a reader has opened stands for its records, and is not itself expected.
  private static <S> void list(Numbered<S> source, Context context, Ledger expected) {
    Numbered.Maker<S> maker = source.maker(context);
    long count = source.cardinality();
    for (long number = 0; number < count; number++) {
      context.run().checkOpen();
      var one = new Chunk<S>(1);
      maker.add(number, one);
      if (!(one.raw(0) instanceof DataFile file && expected.isOpened(file))) {
        expected.add(one);
      }
    }
  }
}
