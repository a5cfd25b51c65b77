package dev.millrace.tfrecord;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// Publishes the shards of one prefix, in order.
///
/// The shards cannot all appear at once, so a marker file, `PREFIX-unfinished.millrace`, lies
/// beside them until the last one is there. Listings refuse the shards while the marker exists. If
/// the writer is killed, the marker tells the next writer to remove them.
///
/// The marker holds its format's version, the ending of the shards' names, and a random token. A
/// writer checks the token to see that no other writer has taken over.
final class ShardSet {
  private static final Pattern MARK =
      Pattern.compile("1 ((?:-of-\\d+)?\\.tfrecord(?:\\.gz|\\.z)?) [-0-9a-f]+\n");

  private final DataFile prefix;
  private final String ending;
  private final DataFile marker;
  private final byte[] mark;
  private final List<DataFile> published = new ArrayList<>();
  private boolean marked;

  /// Removes an unfinished set of this prefix, and refuses a finished one.
  ShardSet(DataFile prefix, String ending) {
    this.prefix = prefix;
    this.ending = ending;
    this.marker = markerOf(prefix);
    this.mark = ("1 " + ending + " " + UUID.randomUUID() + "\n").getBytes(US_ASCII);
    if (marker.isFile()) {
      Matcher old = MARK.matcher(new String(marker.read(), US_ASCII));
      if (!old.matches()) {
        throw new StorageException(
            marker.path(),
            "this release did not write this; delete it and its shards, or write elsewhere",
            null);
      }
      remove(old.group(1));
    }
    refuseFinished();
  }

  private void refuseFinished() {
    anyShard(prefix)
        .ifPresent(old -> {
          throw new StorageException(
              old.path(),
              "shards of this name exist already; delete them or write elsewhere",
              null);
        });
  }

  private static DataFile markerOf(DataFile prefix) {
    return prefix.sibling(prefix.name() + "-unfinished.millrace");
  }

  static boolean isFinished(DataFile prefix) {
    return !markerOf(prefix).isFile() && anyShard(prefix).isPresent();
  }

  DataFile shard(int number) {
    return shard(number, ending);
  }

  private DataFile shard(int number, String end) {
    return prefix.sibling(String.format(Locale.ROOT, "%s-%05d%s", prefix.name(), number, end));
  }

  /// Commits the writer of the next shard.
  void publish(TfRecordWriter writer) {
    if (!marked) {
      // Another writer may have begun, or finished, since this one was made.
      if (marker.isFile()) {
        throw takenOver();
      }
      refuseFinished();
      marker.write(mark);
      marked = true;
    }
    requireOwn();
    writer.commit();
    published.add(shard(published.size()));
  }

  List<DataFile> finish() {
    requireOwn();
    marker.delete();
    return List.copyOf(published);
  }

  void abandon() {
    if (marked && isOwn()) {
      remove(ending);
    }
  }

  private boolean isOwn() {
    return marker.isFile() && Arrays.equals(marker.read(), mark);
  }

  private void requireOwn() {
    if (!isOwn()) {
      throw takenOver();
    }
  }

  private StorageException takenOver() {
    return new StorageException(
        prefix.path(), "another writer has begun shards of this name", null);
  }

  /// Removes the shards from the last to the first. If this is killed half way, the next writer
  /// still finds the rest by counting from the first.
  private void remove(String end) {
    Stream.iterate(0, number -> number + 1)
        .map(number -> shard(number, end))
        .takeWhile(DataFile::isFile)
        .toList()
        .reversed()
        .forEach(DataFile::delete);
    marker.delete();
  }

  private static Optional<DataFile> anyShard(DataFile prefix) {
    List<DataFile> neighbours;
    try {
      // Only this prefix's are listed, since another's may be unfinished.
      String literal = prefix.name().replaceAll("[*?\\[\\]{}\\\\]", "?");
      neighbours = prefix.sibling(literal + "-[0-9][0-9][0-9][0-9][0-9]*.tfrecord*").list();
    } catch (StorageException _) {
      return Optional
          .empty(); // There are none, or the folder cannot be used, which writing then reports.
    }
    String shard = Pattern.quote(prefix.name()) + "-\\d{5,}(-of-\\d+)?\\.tfrecord.*";
    return neighbours.stream().filter(old -> old.name().matches(shard)).findFirst();
  }
}
