package dev.millrace.format.table;

import dev.millrace.engine.chunk.Failures;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.threads.CpuPool;
import dev.millrace.engine.threads.Futures;
import dev.millrace.error.DamagedStreamException;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.BadRows;
import dev.millrace.format.BlockReader;
import dev.millrace.format.index.ReferencesPlan;
import dev.millrace.format.records.LineRecords;
import dev.millrace.format.records.Records;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.RecordBatch;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/// Reads one file of a [RecordTable]: it cuts records in groups, and parses each group into a
/// batch.
///
/// If fewer files are open than there are cores, groups are parsed on other threads while the next
/// are cut.
final class RecordReader<R> implements BlockReader {
  private static final int GROUP_ROWS = 2048;
  private static final long GROUP_BYTES = 1 << 20;
  private static final int CORES = CpuPool.SHARED.threads();

  /// Rows that were parsed, or else one row's failure.
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Part(
      @Nullable RecordBatch batch, @Nullable DataException failure, long[] numbers, long end) {}

  private final RecordTable.Scan<R> scan;
  private final DataFile file;
  private final Source source;
  private final ReferencesPlan.Start start;

  /// If it reads the lines of a range, the offset at which that ends.
  private long end = Long.MAX_VALUE;

  private final AtomicInteger openReaders;
  private final Deque<Future<List<Part>>> parsing = new ArrayDeque<>();
  private final Deque<Part> parts = new ArrayDeque<>();
  private @Nullable Records<R> records;
  private @Nullable Part given;
  private boolean ended;
  private boolean closed;
  private long toSkip;

  /// How many rows have been cut, and not given.
  private long ahead;

  RecordReader(
      RecordTable.Scan<R> scan,
      DataFile file,
      ReferencesPlan.Start start,
      long toSkip,
      AtomicInteger openReaders) {
    this.scan = scan;
    this.file = file;
    this.source = new Source(file, scan.records().unit());
    this.start = start;
    this.toSkip = toSkip;
    this.openReaders = openReaders;
    openReaders.incrementAndGet();
  }

  /// Keeps to the lines that start from its offset to before `to`. They are numbered as if no
  /// others came before.
  RecordReader<R> upTo(long to) {
    end = to;
    return this;
  }

  private Records<R> open() throws IOException {
    if (end == Long.MAX_VALUE) {
      return scan.records().opener().open(null, file, start.offset(), start.record());
    }
    Records<R> lines = scan.records().opener().open(null, file, Math.max(0, start.offset() - 1), 0);
    try {
      ((LineRecords<R>) lines).keepTo(start.offset(), end);
      return lines;
    } catch (IOException | RuntimeException e) {
      lines.close();
      throw e;
    }
  }

  @Override
  public @Nullable RecordBatch next(int most) throws BadRows {
    while (toSkip > 0 && !ended) {
      Group skipped = cut((int) Math.min(toSkip, GROUP_ROWS));
      toSkip -= skipped.values.size();
      if (records == null) { // No row of a file that cannot be opened can be read.
        parts.addAll(skipped.parse());
      }
    }
    int groups = openReaders.get() < CORES ? CORES : 1;
    while (!ended && ahead < most && parts.isEmpty() && parsing.size() < groups) {
      Group group = cut((int) Math.min(most - ahead, GROUP_ROWS));
      ahead += group.values.size();
      parsing.add(
          groups == 1
              ? CompletableFuture.completedFuture(group.parse())
              : CompletableFuture.supplyAsync(group::parse, Thread::startVirtualThread));
    }
    while (parts.isEmpty() && !parsing.isEmpty()) {
      parts.addAll(Futures.await(parsing.remove(), "parsing"));
    }
    Part part = parts.poll();
    if (part == null) {
      return null;
    }
    int count = part.numbers.length;
    if (count > most && part.batch != null) {
      parts.push(
          new Part(
              part.batch.slice(most, count),
              null,
              Arrays.copyOfRange(part.numbers, most, count),
              part.end));
      part = new Part(part.batch.slice(0, most), null, Arrays.copyOf(part.numbers, most), part.end);
    }
    given = part;
    ahead -= part.numbers.length;
    if (part.failure != null) {
      throw new BadRows(1, part.failure);
    }
    return part.batch;
  }

  /// A file that cannot be opened, and the rest of a damaged stream, each count as one bad row.
  private Group cut(int most) {
    var group = new Group(most);
    try {
      if (records == null) {
        records = open();
      }
      while (!ended && !group.isFull()) {
        ended = !records.read(group) || records.nextOffset() >= end;
      }
    } catch (DamagedStreamException e) {
      ended = true;
      Origin origin =
          records == null
              ? Origin.ofFile(file.path())
              : source.origin(records.nextRecord(), records.nextOffset());
      group.note(
          new DataException(
              e.getMessage() + "; the rest of the file cannot be read",
              origin,
              scan.records().stage(),
              e),
          0,
          0);
    } catch (DataException e) {
      if (records != null || e instanceof StorageException) {
        throw e;
      }
      ended = true;
      group.note(e, 0, 0);
    } catch (IOException e) {
      throw StorageException.of(file.path(), "read", e);
    }
    group.end = records == null ? 0 : records.nextOffset();
    return group;
  }

  /// Records, or the failures in their places.
  private final class Group implements Records.Sink<R> {
    final List<Object> values = new ArrayList<>();
    final long[] numbers;
    final long[] offsets;
    long end;
    private final int most;
    private boolean hasFailures;

    Group(int most) {
      this.most = most;
      this.numbers = new long[most + 1];
      this.offsets = new long[most + 1];
    }

    void note(Object value, long number, long offset) {
      numbers[values.size()] = number;
      offsets[values.size()] = offset;
      values.add(value);
      hasFailures |= value instanceof DataException;
    }

    @Override
    public void add(R value, long number, long offset) {
      note(value, number, offset);
    }

    @Override
    public void fail(String problem, long number, long offset) {
      note(
          new DataException(problem, source.origin(number, offset), scan.records().stage(), null),
          number,
          offset);
    }

    @Override
    public boolean isFull() {
      return values.size() >= most
          || (!values.isEmpty() && offsets[values.size() - 1] - offsets[0] >= GROUP_BYTES);
    }

    @Override
    public boolean hasAny() {
      return false;
    }

    List<Part> parse() {
      var found = new ArrayList<Part>();
      if (!values.isEmpty()) {
        parse(0, values.size(), found);
      }
      return found;
    }

    /// Halves a range until its bad records stand alone.
    @SuppressWarnings("unchecked") // What is no failure is a record.
    private void parse(int from, int to, List<Part> found) {
      List<Object> some = values.subList(from, to);
      var failure =
          (DataException)
              (hasFailures
                  ? some.stream().filter(DataException.class::isInstance).findFirst().orElse(null)
                  : null);
      RecordBatch batch = null;
      try {
        batch = failure != null ? null : scan.parser().parse((List<R>) some);
      } catch (DataException e) {
        failure = Failures.locate(e, source.origin(numbers[from], offsets[from]), scan.parserId());
      }
      if (failure == null || to - from == 1) {
        found.add(new Part(batch, failure, Arrays.copyOfRange(numbers, from, to), end));
      } else {
        parse(from, (from + to) / 2, found);
        parse((from + to) / 2, to, found);
      }
    }
  }

  @Override
  public long @Nullable [] recordNumbers() {
    return given == null ? null : given.numbers;
  }

  @Override
  public long bytesRead() {
    return given == null ? 0 : Math.max(0, given.end - start.offset());
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    openReaders.decrementAndGet();
    try {
      if (records != null) {
        records.close();
      }
    } catch (IOException e) {
      throw StorageException.of(file.path(), "close", e);
    }
  }
}
