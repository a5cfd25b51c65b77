package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Concurrency;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.InnerRandomness;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.plan.StageName;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.engine.tuning.ChunkSizer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// `interleave`, and `flatMap`, which is an interleave with a cycle length of one. It resumes
/// exactly, unless it is unordered.
///
/// The order is tf.data's. There is one slot for each open inner dataset, and the slots take turns
/// to give a block of elements. A slot learns that its dataset has ended only when a read fails. It
/// then passes the turn, and opens the next input on its next turn. Parallelism decides only how
/// far ahead the inner datasets are opened and read.
public record InterleavePlan<A, B>(
    Plan<A> input,
    Function<? super A, Plan<B>> function,
    int cycle,
    int block,
    Concurrency concurrency,
    InnerRandomness seen,
    StageName name)
    implements UserCodePlan<A, B> {
  @Override
  public Plan<B> withInput(Plan<A> other) {
    return new InterleavePlan<>(other, function, cycle, block, concurrency, seen, name);
  }

  @Override
  public Optional<InnerRandomness> innerRandomness() {
    return Optional.of(seen);
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.INNER_DATASETS,
        Randomness.NONE,
        Sharding.PARTS_OF_INPUT,
        Origins.TRACKED,
        Effects.POSSIBLE);
  }

  @Override
  public Cursor<B> open(Context context, Position from) {
    if (!concurrency.ordered()) {
      context.run().refuseResume(describe());
    }
    // Counting may build indexes and fail, so it is done before the cursor exists.
    return new Interleaver<>(
        context, this, from, concurrency.parallel() ? input.cardinality() : UNKNOWN);
  }

  /// The cursor. A position holds these numbers: whose turn it is, how many elements were taken in
  /// this turn, how many inputs were given to slots, and for each slot the number of its input plus
  /// one, or 0 if the slot is empty. It also holds the outer position of the oldest input in a
  /// slot, and then each slot's inner position.
  private static final class Interleaver<A, B> extends Producer<B> {
    private static final int HEADER = 3;

    private final InterleavePlan<A, B> plan;
    private final InnerDatasets<A, B> inners;
    private final List<InnerDatasets.@Nullable Inner<B>> slots;
    private @Nullable Position unrestored;
    private int usualSize;
    private int turn;
    private int takenInTurn;
    private int open;
    private boolean inputEnded;

    Interleaver(Context context, InterleavePlan<A, B> plan, Position from, long count) {
      super(context, from);
      this.plan = plan;
      this.slots = new ArrayList<>(Collections.nCopies(plan.cycle, null));
      this.turn = (int) from.number(0);
      this.takenInTurn = (int) from.number(1);
      long oldest = from.number(2);
      for (int slot = 0; slot < plan.cycle; slot++) {
        long number = from.number(HEADER + slot) - 1;
        oldest = number < 0 ? oldest : Math.min(oldest, number);
      }
      this.inners = own(new InnerDatasets<>(context, plan, from.input(0), oldest, count));
      this.unrestored = from.state().isEmpty() ? null : from.plus(-from.skip());
    }

    private void restore(Position from) {
      while (inners.count() < from.number(2)) {
        int slot = from.state().subList(HEADER, HEADER + plan.cycle).indexOf(inners.count() + 1);
        if (slot < 0) {
          inners.passOver();
        } else {
          slots.set(slot, inners.resume(from.input(1 + slot)));
          open++;
        }
      }
    }

    @Override
    protected Position position() {

      if (unrestored != null) {
        return unrestored;
      }
      var state = new long[HEADER + plan.cycle];
      var inputs = new ArrayList<Position>(1 + plan.cycle);
      state[0] = turn;
      state[1] = takenInTurn;
      state[2] = inners.count();
      inputs.add(inners.position());
      long oldest = Long.MAX_VALUE;
      for (int slot = 0; slot < plan.cycle; slot++) {
        InnerDatasets.Inner<B> inner = slots.get(slot);
        inputs.add(inner == null ? Position.START : inner.input().position());
        if (inner != null) {
          state[HEADER + slot] = inner.number() + 1;
          if (inner.number() < oldest) {
            oldest = inner.number();
            inputs.set(0, inner.outer());
          }
        }
      }
      return Position.of(inputs, state);
    }

    @Override
    protected boolean fill(Chunk<B> out) {
      if (unrestored != null) {
        restore(unrestored);
        unrestored = null;
      }
      int most = context.settings().maxChunk();
      out.reserve(Math.min(most, usualSize));
      long bytes = 0;
      int unready = 0;
      for (int pulls = 0; out.size() < most && pulls < most && bytes < ChunkSizer.CHUNK_BYTES; ) {
        InnerDatasets.Inner<B> inner = slots.get(turn);
        if (inner == null) {
          if (inputEnded && open == 0) {
            return false;
          }
          if (!inputEnded && out.size() > 0 && !inners.isReady()) {
            break;
          }
          takeInput();
          continue;
        }
        Input<B> in = inner.input();
        if (in.available() == 0) {
          if (!in.isReady() && !plan.concurrency.ordered() && ++unready <= plan.cycle) {
            passTurn();
            continue;
          }
          if (!in.isReady() && out.size() > 0) {
            break;
          }
          if (!in.isReady() && !plan.concurrency.ordered()) {
            inners.awaitAny();
            break;
          }
          pulls++;
          if (!in.advance()) {
            inners.close(inner);
            slots.set(turn, null);
            open--;
            passTurn();
            continue;
          }
          bytes += out.size() > 0 ? in.chunk().bytes() : 0;
        }
        unready = 0;
        take(in, out, most);
      }
      // Growing a chunk copies it, so the next one starts with room for a little more than this.
      usualSize = out.size() + out.size() / 4;
      return true;
    }

    private void takeInput() {
      InnerDatasets.Inner<B> next = inputEnded ? null : inners.next();
      if (next == null) {
        inputEnded = true;
        passTurn();
      } else {
        slots.set(turn, next);
        open++;
      }
    }

    private void take(Input<B> in, Chunk<B> out, int most) {
      if (plan.cycle == 1 || !plan.concurrency.ordered() || (inputEnded && open == 1)) {
        // Either no other slot comes between this slot's blocks, or the order is free. So take all
        // that is ready.
        takenInTurn = (int) ((takenInTurn + (long) in.moveTo(out, most - out.size())) % plan.block);
      } else if (takenInTurn > 0 || plan.block > 1 || !takeRounds(out, most)) {
        takenInTurn =
            (takenInTurn + in.moveTo(out, Math.min(plan.block - takenInTurn, most - out.size())))
                % plan.block;
      } else {
        return;
      }
      if (takenInTurn == 0) {
        passTurn();
      }
    }

    /// Takes as many whole rounds of single elements as every slot has at hand, in a tight loop.
    private boolean takeRounds(Chunk<B> out, int most) {
      if (open < plan.cycle && !inputEnded) {
        return false;
      }
      int rounds = (most - out.size()) / open;
      for (int i = 0; i < plan.cycle && rounds > 1; i++) {
        InnerDatasets.Inner<B> inner = slots.get(i);
        rounds = inner == null ? rounds : Math.min(rounds, inner.input().available());
      }
      if (rounds < 2) {
        return false;
      }
      // Room for the few single elements that follow, before a slot runs dry.
      out.reserve(Math.min(most - out.size(), (rounds + 2) * open));
      int first = out.extend(rounds * open);
      for (int i = 0; i < plan.cycle; i++) {
        InnerDatasets.Inner<B> inner = slots.get((turn + i) % plan.cycle);
        if (inner != null) {
          Chunk<B> chunk = inner.input().chunk();
          int from = inner.input().consume(rounds);
          for (int round = 0; round < rounds; round++) {
            out.replace(first + round * open, chunk, from + round);
          }
          first++;
        }
      }
      return true;
    }

    private void passTurn() {
      takenInTurn = 0;
      turn = turn + 1 == plan.cycle ? 0 : turn + 1;
    }
  }
}
