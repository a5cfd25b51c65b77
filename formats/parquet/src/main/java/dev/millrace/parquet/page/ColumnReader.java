package dev.millrace.parquet.page;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.parquet.footer.Leaf;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.format.PageType;
import org.jspecify.annotations.Nullable;

/// Decodes any rows of one column chunk. It holds one page, and the dictionary once a page has
/// needed it. Reading forwards is cheapest. After a failure it must not be used again.
public abstract sealed class ColumnReader permits FlatReader, NestedReader {
  /// Rows that are skipped inside a page are decoded and dropped, so many at a time.
  private static final int SKIPPED_AT_ONCE = 1024;

  final Leaf leaf;
  private final ChunkAccess chunk;
  private final PageSource source;
  private final List<Object> parts = new ArrayList<>();

  /// The arrays of the pages of numbers that have been left, which `parts` may still refer to.
  private final List<byte[]> spent = new ArrayList<>();

  private @Nullable DictionaryPage dictionary;
  private @Nullable DataPage page;
  private long nextPage;

  /// The rows that begin in the present page. The end is -1 if it is not known.
  private long pageFirstRow;

  private long pageEndRow;

  /// The next row.
  long row;

  ColumnReader(ChunkAccess chunk) {
    this.leaf = chunk.leaf();
    this.chunk = chunk;
    this.source = new PageSource(chunk);
    this.nextPage = chunk.place().start();
  }

  public static ColumnReader of(ChunkAccess chunk) {
    return chunk.leaf().isList() || chunk.leaf().maxDefinition() > 1
        ? new NestedReader(chunk)
        : new FlatReader(chunk);
  }

  /// Decodes the next `count` rows, and moves [#row] past them.
  abstract LeafRows next(int count) throws IOException;

  /// Moves past at most `count` rows, and no further than to the end of the present page.
  abstract void skipInPage(int count) throws IOException;

  /// Forgets any levels that were read ahead.
  void leavePage() {}

  /// Returns `count` rows from `first`, with values of the stored type.
  public final LeafRows read(long first, int count) throws IOException, DamagedRows {
    try {
      seek(first);
      return next(count);
    } catch (StorageException e) {
      throw e;
    } catch (DataException e) {
      throw damage(e.problem(), e);
    } catch (IndexOutOfBoundsException | NegativeArraySizeException e) {
      throw damage("a page is damaged: it refers to something that it does not hold", e);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  /// A list may go on in the next page, so the row before a damaged page is in doubt too.
  private DamagedRows damage(String problem, Exception cause) {
    boolean bounded = pageEndRow >= 0;
    return new DamagedRows(
        "in the column '" + leaf.name() + "', " + problem,
        pageFirstRow - (bounded || !leaf.isList() ? 0 : 1),
        bounded ? pageEndRow : chunk.rows(),
        cause);
  }

  private void seek(long target) throws IOException {
    if (target == row) {
      return;
    }
    chunk.directory().addListed(chunk.place(), chunk.file(), chunk.fileSize());
    PageDirectory.Entry known =
        chunk.directory().before(target).orElse(new PageDirectory.Entry(chunk.place().start(), 0));
    if (target < row || known.offset() >= nextPage) {
      moveTo(known.offset(), known.row());
    }
    while (row < target) {
      if (page != null && pageEndRow >= 0 && pageEndRow <= target) {
        moveTo(nextPage, pageEndRow);
      }
      if (!hasLevels() && row < target) {
        requirePage(target);
      }
      if (row < target) {
        skipInPage((int) Math.min(SKIPPED_AT_ONCE, target - row));
        parts.clear();
      }
    }
  }

  private void moveTo(long offset, long firstRow) {
    page = null;
    nextPage = offset;
    row = firstRow;
    leavePage();
  }

  /// Returns whether the present page has levels that have not been used.
  boolean hasLevels() {
    return page != null && page.left > 0;
  }

  /// Returns whether a list in the present page may go on in the next one.
  final boolean mayContinue() {
    return pageEndRow < 0;
  }

  final DataPage page() {
    return requireNonNull(page);
  }

  /// Like [#openPage], but there must be one.
  final void requirePage(long target) throws IOException {
    if (!openPage(target)) {
      throw new DataException("there are fewer rows than the footer says");
    }
  }

  /// Opens the next page of data, passing over those that certainly end before the row `target`.
  /// Returns false if there is none.
  final boolean openPage(long target) throws IOException {
    if (page != null && hasNumbers()) {
      spent.add(page.bytes);
    }
    if (parts.isEmpty()) {
      giveSpent();
    }
    page = null;
    while (true) {
      pageFirstRow = row;
      pageEndRow = -1;
      if (nextPage >= chunk.place().end()) {
        return false;
      }
      StoredPage stored = source.header(nextPage);
      nextPage = stored.end();
      if (stored.levels() > 0) {
        chunk.directory().add(stored.offset(), row);
        int rows = stored.rows(leaf);
        pageEndRow = rows < 0 ? -1 : row + rows;
        if (rows <= 0 || pageEndRow > target) {
          page = new DataPage(leaf, stored, source.open(stored), this::dictionary);
          return true;
        }
        row = pageEndRow;
      }
    }
  }

  private DictionaryPage dictionary() {
    try {
      if (dictionary == null) {
        StoredPage first = source.header(chunk.place().start());
        if (first.header().type != PageType.DICTIONARY_PAGE) {
          throw PageBytes.damaged("it needs a dictionary, and there is none");
        }
        dictionary =
            DictionaryPage.of(
                leaf, source.open(first).rest(), first.header().dictionary_page_header.num_values);
      }
      return dictionary;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /// Decodes `count` more values of the present page.
  final void addValues(int count) {
    if (count > 0) {
      parts.add(page().read(count));
    }
  }

  /// Returns the values that have been added: one array, or the strings of each page.
  final List<Object> takeValues() {
    List<Object> added =
        parts.isEmpty()
            ? List.of(ValueDecoder.plain(leaf, new PageBytes(new byte[0])).read(0))
            : List.copyOf(parts);
    List<Object> values = hasNumbers() ? List.of(PlainNumbers.joined(added)) : added;
    parts.clear();
    giveSpent();
    return values;
  }

  private boolean hasNumbers() {
    return StoredPage.hasNumbers(leaf);
  }

  private void giveSpent() {
    spent.forEach(PageBuffers::give);
    spent.clear();
  }
}
