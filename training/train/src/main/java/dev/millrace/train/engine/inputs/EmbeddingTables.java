package dev.millrace.train.engine.inputs;

import dev.millrace.engine.threads.CpuPool;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.cluster.Peers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/// All the embedding tables of a model.
public final class EmbeddingTables {
  /// Fewer do not repay the waking of a thread.
  private static final int TOKENS_FOR_ALL_CORES = 4096;

  private final List<EmbeddingTable> tables;
  private final TableRule rule;
  private final int firstColumn;
  private long examplesMet;

  public EmbeddingTables(ModelInputs inputs, TableRule rule) {
    this.tables =
        inputs.embedded().stream().map(encoding -> new EmbeddingTable(encoding, rule)).toList();
    this.rule = rule;
    this.firstColumn = inputs.denseWidth();
  }

  public boolean isEmpty() {
    return tables.isEmpty();
  }

  /// Writes the embeddings into a batch's inputs, which can be done only once. Returns what is
  /// added to the model's outputs.
  public FloatTensor lookUp(EncodedBatch batch) {
    int examples = batch.inputs.shape().dim(0);
    var direct = new float[examples * rule.outputs()];
    forEach(batch.tokens.size(), examples, t -> tables.get(t).fetch(batch.tokens.get(t)));
    // The tables write into the same cache lines, and their order decides the sums' last bits.
    for (int t = 0, offset = firstColumn;
        t < batch.tokens.size();
        offset += tables.get(t++).width) {
      tables.get(t).lookUp(batch.tokens.get(t), (float[]) batch.inputs.array(), offset, direct);
    }
    return FloatTensor.wrap(direct, examples, rule.outputs());
  }

  /// Takes one replica's gradients at what [#lookUp] made.
  public void addGradients(EncodedBatch batch, Tensor atInputs, Tensor atOutputs) {
    var offsets = new int[tables.size()];
    for (int t = 0, offset = firstColumn; t < offsets.length; offset += tables.get(t++).width) {
      offsets[t] = offset;
    }
    var inputs = (float[]) atInputs.array();
    var outputs = (float[]) atOutputs.array();
    forEach(
        batch.tokens.size(),
        batch.inputs.shape().dim(0),
        t -> tables.get(t).addGradients(batch.tokens.get(t), inputs, offsets[t], outputs));
  }

  /// Does some work for so many tables, on all cores if there is enough of it.
  private static void forEach(int count, long examples, IntConsumer work) {
    if (count * examples >= TOKENS_FOR_ALL_CORES) {
      CpuPool.SHARED.runAll(count, work);
    } else {
      IntStream.range(0, count).forEach(work);
    }
  }

  /// Applies the gradients of a global batch of `examples`. The workers exchange only the rows that
  /// it has, and add them up in one order.
  public void update(long examples, Peers peers) {
    if (peers.workers() > 1) {
      var own = ByteBuffer.allocate(tables.stream().mapToInt(EmbeddingTable::gradientBytes).sum());
      tables.forEach(table -> table.moveGradients(own));
      peers.allGather(own.array()).stream()
          .map(ByteBuffer::wrap)
          .forEach(message -> tables.forEach(table -> table.addGradients(message)));
    }
    examplesMet += examples;
    forEach(tables.size(), examples, t -> tables.get(t).update(examples, examplesMet));
  }

  public List<Shape> shapes() {
    return tables.stream().map(EmbeddingTable::shape).toList();
  }

  public List<FloatTensor> weights() {
    return tables.stream().map(EmbeddingTable::weights).toList();
  }

  public void assign(Iterator<? extends Tensor> weights) {
    tables.forEach(table -> table.assign(weights.next()));
  }

  /// Returns the weights, and what the optimizer keeps.
  public List<Tensor> state() {
    var state = new ArrayList<Tensor>(weights());
    tables.forEach(table -> state.addAll(table.slots()));
    if (!isEmpty()) {
      state.add(LongTensor.scalar(examplesMet));
    }
    return state;
  }

  public void restore(Iterator<Tensor> state) {
    assign(state);
    tables.forEach(table -> table.restoreSlots(state));
    examplesMet = isEmpty() ? 0 : ((LongTensor) state.next()).get();
  }
}
