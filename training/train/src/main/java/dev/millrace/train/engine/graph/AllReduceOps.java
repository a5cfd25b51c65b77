package dev.millrace.train.engine.graph;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.op.io.QueueClose;
import org.tensorflow.types.TFloat32;

/// Adds the ops that sum a vector over all replicas of all workers.
///
/// A worker's own replicas are summed by NCCL on GPUs, and else by `AddN`. That sum then leaves the
/// graph through one queue, goes round the workers' ring, and comes back through another. Each sum
/// depends on the one before it, so all workers meet them in one order.
final class AllReduceOps {
  static final String TAKE = "sums_take";
  static final String VALUE = "sums_value";
  static final String GIVE = "sums_give";
  static final String CLOSE = "sums_close";

  private static final List<Class<? extends org.tensorflow.types.family.TType>> FLOATS =
      List.of(TFloat32.class);

  private final Ops tf;
  private final boolean nccl;

  /// The queues by which a sum leaves the graph and comes back. Null if there is only one worker.
  private final @Nullable Queues queues;

  private record Queues(Operand<?> outgoing, Operand<?> incoming) {}

  private int count;

  AllReduceOps(Ops tf, List<String> devices, boolean acrossWorkers) {
    this.tf = tf;
    this.nccl = devices.size() > 1 && devices.getFirst().contains("GPU");
    this.queues =
        acrossWorkers ? new Queues(tf.io.fifoQueue(FLOATS), tf.io.fifoQueue(FLOATS)) : null;
    if (queues != null) {
      tf.withName(TAKE).io.queueDequeue(queues.outgoing, FLOATS);
      tf.withName(GIVE)
          .io
          .queueEnqueue(queues.incoming, List.of(tf.withName(VALUE).placeholder(TFloat32.class)));
      tf.withName(CLOSE)
          .withControlDependencies(
              Stream.of(queues.outgoing, queues.incoming)
                  .<Op>map(queue -> tf.io.queueClose(queue, QueueClose.cancelPendingEnqueues(true)))
                  .toList())
          .noOp();
    }
  }

  /// Returns how many sums cross the workers in each step.
  int exchanges() {
    return queues == null ? 0 : count;
  }

  /// Returns the sum for each replica, whose ops are `scopes`.
  List<Operand<TFloat32>> of(List<Ops> scopes, List<Operand<TFloat32>> vectors, int length) {
    String name = "sum_" + count++;
    List<Operand<TFloat32>> local =
        nccl
            ? IntStream.range(0, scopes.size())
                .<Operand<TFloat32>>mapToObj(r ->
                    scopes
                        .get(r)
                        .scope()
                        .opBuilder("NcclAllReduce", "NcclAllReduce")
                        .addInput(vectors.get(r).asOutput())
                        .setAttr("reduction", "sum")
                        .setAttr("num_devices", (long) scopes.size())
                        .setAttr("shared_name", name)
                        .build()
                        .<TFloat32>output(0))
                .toList()
            : Collections.nCopies(
                scopes.size(), vectors.size() == 1 ? vectors.getFirst() : tf.math.addN(vectors));
    if (queues == null) {
      return local;
    }
    // NCCL waits for every device, so all its ops must run although one result is enough.
    Op sent =
        tf.withControlDependencies(List.<Op>copyOf(Set.copyOf(local)))
            .io
            .queueEnqueue(queues.outgoing, List.of(local.getFirst()));
    Output<TFloat32> total =
        tf.withControlDependencies(List.of(sent))
            .io
            .queueDequeue(queues.incoming, FLOATS)
            .op()
            .output(0);
    return Collections.nCopies(scopes.size(), tf.reshape(total, tf.array(length)));
  }
}
