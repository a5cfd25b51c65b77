package dev.millrace;

import dev.millrace.engine.chunk.Position;
import dev.millrace.select.ShardsPlan;
import dev.millrace.stored.Envelope;
import dev.millrace.stored.Signature;
import dev.millrace.tensor.LongTensor;
import java.nio.LongBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// A place in an epoch: positions and hashes, never data. It is immutable.
///
/// ```java
/// byte[] saved = iterator.checkpoint().toBytes();
/// // Later, in any process that builds the same dataset:
/// var resumed = dataset.iterator();
/// resumed.restore(InputCheckpoint.fromBytes(saved));
/// ```
public final class InputCheckpoint {
  private static final Envelope FORMAT = new Envelope(1, "MILLRACE-INPUT", "an input checkpoint");
  private static final int DEEPEST = 1000;

  final Signature signature;
  final Position position;
  private final long epoch;

  /// Whether `withSeed` on inner datasets counted in this epoch. Release 0.1.0 ignored it. It is
  /// stored as one more number at the end, if it is true.
  final boolean innerSeeds;

  InputCheckpoint(Signature signature, long epoch, Position position, boolean innerSeeds) {
    this.innerSeeds = innerSeeds;
    this.signature = signature;
    this.epoch = epoch;
    this.position = position;
  }

  /// Returns the number of the epoch, from 0.
  public long epoch() {
    return epoch;
  }

  /// Joins the checkpoints that all workers took after one step into one that any number of workers
  /// can restore. See [InputContext].
  public static InputCheckpoint merge(List<InputCheckpoint> ofWorkers) {
    Checks.atLeast(1, ofWorkers.size(), "the number of checkpoints");
    InputCheckpoint first = ofWorkers.getFirst();
    if (!ofWorkers.stream()
        .allMatch(other -> other.signature.equals(first.signature) && other.epoch == first.epoch)) {
      throw new IllegalArgumentException("the checkpoints are not of one pipeline in one epoch");
    }
    return new InputCheckpoint(
        first.signature,
        first.epoch,
        ShardsPlan.merge(ofWorkers.stream().map(each -> each.position).toList()),
        first.innerSeeds);
  }

  /// Returns the stored form, which every later release reads.
  public byte[] toBytes() {
    LongStream.Builder numbers = LongStream.builder().add(epoch).add(signature.seed());
    put(numbers, signature.stages());
    put(numbers, signature.files());
    put(numbers, position);
    if (innerSeeds) {
      numbers.add(1);
    }
    return FORMAT.seal(LongTensor.wrap(numbers.build().toArray()));
  }

  private static void put(LongStream.Builder numbers, List<Long> list) {
    numbers.add(list.size());
    list.forEach(numbers::add);
  }

  private static void put(LongStream.Builder numbers, Position position) {
    put(numbers, position.state());
    numbers.add(position.inputs().size());
    position.inputs().forEach(input -> put(numbers, input));
    numbers.add(position.skip());
  }

  /// Reads what [#toBytes] gave.
  ///
  /// @throws dev.millrace.error.DataException if the bytes are damaged, or are something else
  public static InputCheckpoint fromBytes(byte[] bytes) {
    return FORMAT.open(
        bytes,
        element -> {
          var numbers = LongBuffer.wrap(((LongTensor) element).toArray());
          long epoch = Objects.checkIndex(numbers.get(), Long.MAX_VALUE);
          return new InputCheckpoint(
              new Signature(numbers.get(), list(numbers), list(numbers)),
              epoch,
              position(numbers, 0),
              numbers.hasRemaining());
        });
  }

  private static List<Long> list(LongBuffer numbers) {
    return Stream.generate(numbers::get).limit(count(numbers)).toList();
  }

  /// Reads a count, which cannot be more than the numbers that are left.
  private static long count(LongBuffer numbers) {
    return Objects.checkIndex(numbers.get(), numbers.remaining() + 1L);
  }

  private static Position position(LongBuffer numbers, int depth) {
    Objects.checkIndex(depth, DEEPEST);
    return new Position(
        list(numbers),
        Stream.generate(() -> position(numbers, depth + 1)).limit(count(numbers)).toList(),
        Objects.checkIndex(numbers.get(), Long.MAX_VALUE));
  }
}
