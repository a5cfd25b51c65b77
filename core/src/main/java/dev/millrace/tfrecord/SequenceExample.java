package dev.millrace.tfrecord;

import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Ragged;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/// An immutable `tf.train.SequenceExample`: a context, and named lists with one vector for each
/// step.
///
/// ```java
/// byte[] record = SequenceExample.of(context).withList("frames", frames).toBytes();
/// Ragged<FloatTensor> again = SequenceExample.parse(record).ragged(floats("frames"));
/// ```
///
/// To train on them, [Examples#sequenceParser] gives rows.
public final class SequenceExample {
  private final Row context;
  private final SortedMap<String, List<Optional<Tensor>>> lists;
  private final boolean sequence;

  private SequenceExample(
      Row context, SortedMap<String, List<Optional<Tensor>>> lists, boolean sequence) {
    this.context = context;
    this.lists = lists;
    this.sequence = sequence;
  }

  /// Returns one with this context and no lists.
  public static SequenceExample of(Row context) {
    return new SequenceExample(context, new TreeMap<>(), true);
  }

  /// Parses a record. An `Example` parses too, as a context alone.
  public static SequenceExample parse(byte[] record) {
    var message = new Messages(record);
    var lists = new TreeMap<String, List<Optional<Tensor>>>();
    message.lists.forEach((name, pieces) -> lists.put(name, Messages.steps(pieces)));
    return new SequenceExample(message.row(), lists, message.isSequence);
  }

  /// Returns this with a list of `steps`, in place of any of that name.
  public SequenceExample withList(String name, List<? extends Tensor> steps) {
    var more = new TreeMap<>(lists);
    more.put(name, steps.stream().map(Optional::<Tensor>of).toList());
    return new SequenceExample(context, more, true);
  }

  /// Returns false if this was parsed from a record that is also a plain `Example`.
  public boolean isSequence() {
    return sequence;
  }

  /// Returns the context.
  public Row context() {
    return context;
  }

  /// Returns the names of the lists, sorted.
  public List<String> listNames() {
    return List.copyOf(lists.keySet());
  }

  /// Returns a list's steps. A step with no kind is empty.
  public List<Optional<Tensor>> steps(String name) {
    List<Optional<Tensor>> steps = lists.get(name);
    if (steps == null) {
      throw new NoSuchElementException(
          "there is no feature list '" + name + "'; there are " + listNames());
    }
    return steps;
  }

  /// Returns a list whose steps may differ in length. A step with no kind has no values.
  public <T extends Tensor> Ragged<T> ragged(Feature<T> key) {
    Feature<?> step =
        Feature.of(key.name(), key.dtype(), key.shape().toArray()).variableLength().orEmpty();
    Tensor none = step.defaultValue().orElseThrow();
    List<Row> rows =
        steps(key.name()).stream()
            .map(values ->
                Row.empty()
                    .with(key.name(), values.map(found -> Conform.to(step, found)).orElse(none)))
            .toList();
    return rows.isEmpty()
        ? new Ragged<>(Row.empty().with(key.name(), none).get(key), LongTensor.of(0))
        : Batch.of(rows).ragged(key);
  }

  /// Serialises this. Tensors are flattened.
  public byte[] toBytes() {
    var entries = new Encoder();
    lists.forEach((name, steps) -> {
      var list = new Encoder();
      steps.forEach(step ->
          list.field(1, step.map(values -> Encoder.feature(name, values)).orElse(new byte[0])));
      entries.entry(name, list.toBytes());
    });
    var message = new Encoder().field(1, Encoder.features(context));
    return (sequence ? message.field(2, entries.toBytes()) : message).toBytes();
  }

  @Override
  public String toString() {
    return "{context: " + context + ", feature lists: " + listNames() + "}";
  }
}
