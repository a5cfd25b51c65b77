package dev.millrace.records;

import dev.millrace.bytes.Content;
import dev.millrace.bytes.Frames;
import dev.millrace.bytes.ReadBuffer;
import dev.millrace.engine.async.AsyncCursor;
import dev.millrace.engine.async.Job;
import dev.millrace.engine.async.TaskPolicy;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.SizeEstimator;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.tuning.InFlightLimit;
import dev.millrace.error.DataException;
import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Reads one large uncompressed TFRecord file on several threads.
///
/// Each task takes a range of the file, looks for the first frame in it, and verifies and copies
/// the records that start there. That is a guess, since a payload may itself hold frames. So a
/// range is believed only if it is valid and starts just where the one before it ended. Any other
/// is read again in order, which also reports damage exactly as [FrameRecords] alone would.
public final class ParallelFrames extends Records<byte[]> {
  /// Smaller files are over before splitting pays.
  private static final long SMALLEST_FILE = 16 << 20;

  private static final int RANGE = 512 << 10;

  /// The valid records that start from `first` up to `end`.
  private record Range(long first, long end, List<byte[]> payloads)
      implements SizeEstimator.Weighed {
    @Override
    public long bytes() {
      return RANGE + 24L * payloads.size();
    }
  }

  private final DataFile file;
  private final RecordLimit limit;
  private final Input<Range> ranges;
  private long offset;
  private List<byte[]> ready = List.of();
  private int taken;
  private @Nullable FrameRecords inOrder;
  private long inOrderUntil;

  private ParallelFrames(
      Context context, DataFile file, long from, long record, RecordLimit limit) {
    super(new ReadBuffer(new byte[0]), record);
    this.file = file;
    this.limit = limit;
    this.offset = from;
    var feed =
        new AsyncCursor.Feed<Range>() {
          private long next = from;

          @Override
          public @Nullable Job<Range> next() {
            long start = next;
            next += RANGE;
            return start >= file.stat().size()
                ? null
                : Job.of(
                    () -> {
                      var one = new Chunk<Range>(1);
                      one.add(guess(start), Source.MEMORY, 0, 0, 0);
                      return one;
                    },
                    RANGE);
          }

          @Override
          public void close() {}
        };
    var policy =
        new TaskPolicy(
            true, null, true, InFlightLimit.fixed(context.settings().pool().threads() + 1));
    this.ranges = new Input<>(() -> AsyncCursor.start(context, feed, policy), Position.START);
  }

  /// Opens a file, split if that would use cores that are otherwise idle.
  public static Records<byte[]> open(
      Context context, DataFile file, long offset, long record, RecordLimit limit)
      throws IOException {
    Content content = Content.open(file, offset);
    // A remote file is read in parallel ranges already.
    if (content.length() < SMALLEST_FILE
        || file.isRemote()
        || context.settings().pool().threads() == 1
        || context.hasFileForEachCore()) {
      return new FrameRecords(new ReadBuffer(content, offset), record, limit);
    }
    content.stream().close();
    return new ParallelFrames(context, file, offset, record, limit);
  }

  private FrameRecords framesAt(long start, long number) {
    return new FrameRecords(ReadBuffer.raw(file, start), number, limit);
  }

  private Range guess(long start) {
    long end = start + RANGE;
    var payloads = new ArrayList<byte[]>();
    try (FrameRecords frames = framesAt(start, 0)) {
      long first = frames.seekHeader(end) ? frames.nextOffset() : -1;
      var sink =
          new Sink<byte[]>() {

            @Override
            public void add(byte[] payload, long number, long at) {
              payloads.add(payload);
            }

            @Override
            public void fail(String problem, long number, long at) {
              throw new DataException(problem);
            }

            @Override
            public boolean isFull() {
              return frames.nextOffset() >= end;
            }

            @Override
            public boolean hasAny() {
              return false;
            }
          };
      boolean more = first >= 0;
      while (more && !sink.isFull()) {
        more = frames.read(sink);
      }
      return new Range(first, end, payloads);
    } catch (IOException | DataException _) {
      return new Range(-1, end, List.of()); // Reading in order meets it again, in its place.
    }
  }

  @Override
  public boolean read(Sink<byte[]> sink) throws IOException {
    if (inOrder != null) {
      return readInOrder(inOrder, sink);
    }
    if (taken == ready.size()) {
      if (!ranges.advance()) {
        return false;
      }
      Range range = ranges.chunk().get(ranges.consume(1));
      taken = 0;
      ready = range.first == offset ? range.payloads : List.of();
      if (range.first != offset && offset < Math.min(range.end, file.stat().size())) {
        inOrder = framesAt(offset, record);
        inOrderUntil = range.end;
      }
    }
    for (; taken < ready.size() && !sink.isFull(); taken++) {
      byte[] payload = ready.get(taken);
      sink.add(payload, record++, offset);
      offset += payload.length + Frames.OVERHEAD;
    }
    return true;
  }

  private boolean readInOrder(FrameRecords frames, Sink<byte[]> sink) throws IOException {
    frames.stopAt(inOrderUntil);
    boolean more = frames.read(sink);
    offset = frames.nextOffset();
    record = frames.nextRecord();
    if (offset >= inOrderUntil) {
      inOrder = null;
      frames.close();
    }
    return more;
  }

  @Override
  public long nextOffset() {
    return offset;
  }

  @Override
  public void close() throws IOException {
    ranges.close();
    if (inOrder != null) {
      inOrder.close();
    }
  }
}
