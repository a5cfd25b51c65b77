package dev.millrace.format.table;

import dev.millrace.format.Block;
import dev.millrace.format.index.Finding;
import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/// Keeps what reading has shown of each row of a block: in memory while there is room, and as a
/// [Finding] where it took more than reading some columns.
public final class BlockNotes<T> {
  private record Place(DataFile file, int index) {}

  private final String question;
  private final Function<List<?>, T> opener;
  private final SoftCache<Place, T> notes = new SoftCache<>();

  /// Takes what makes a note of an answer.
  public BlockNotes(String question, Function<List<?>, T> opener) {
    this.question = question;
    this.opener = opener;
  }

  /// Returns a block's note, for which `reading` gives the answer if need be.
  public T of(Block block, Supplier<List<?>> reading) {
    return notes.get(
        new Place(block.file(), block.index()),
        () ->
            opener.apply(
                block.costs().byColumn()
                    ? reading.get()
                    : new Finding(question + block.index(), List.of(block.file()))
                        .orElse(reading)));
  }
}
