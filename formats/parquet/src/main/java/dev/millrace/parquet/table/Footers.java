package dev.millrace.parquet.table;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.parquet.footer.Footer;
import dev.millrace.parquet.page.PageDirectory;
import dev.millrace.storage.DataFile;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Gatherers;

/// Reads footers, and keeps the latest ones. Memory therefore does not grow with the number of
/// files. It is thread-safe.
final class Footers {
  private static final long KEPT_BYTES = 32 << 20;

  /// Enough to hide a network's latency.
  private static final int FILES_AT_ONCE = 32;

  /// A footer, and where the pages of its large chunks have been found.
  record Known(Footer footer, Map<Long, PageDirectory> directories) {}

  private final LinkedHashMap<DataFile, Known> kept = new LinkedHashMap<>(16, 0.75f, true);
  private long bytes;
  private final UnaryOperator<Footer> view;

  /// Takes what gives each footer its columns' names.
  Footers(UnaryOperator<Footer> view) {
    this.view = view;
  }

  private Footer read(DataFile file) {
    Footer stored = Footer.read(file);
    try {
      return view.apply(stored);
    } catch (DataException e) {
      throw new DataException(e.problem(), Origin.ofFile(file.path()), null, e);
    }
  }

  /// Returns the footer of `file`.
  ///
  /// @throws DataException if it is damaged
  Known of(DataFile file) {
    synchronized (this) {
      Known known = kept.get(file);
      if (known != null) {
        return known;
      }
    }
    var read = new Known(read(file), new ConcurrentHashMap<>());
    synchronized (this) {
      if (kept.putIfAbsent(file, read) == null) {
        bytes += read.footer.bytes();
      }
      while (bytes > KEPT_BYTES && kept.size() > 1) {
        bytes -= kept.pollFirstEntry().getValue().footer.bytes();
      }
      return kept.getOrDefault(file, read);
    }
  }

  /// Gives each file's footer to `valid`, or its failure to `damaged`, in order. It reads several
  /// at once.
  void forEach(
      List<DataFile> files,
      BiConsumer<DataFile, Footer> valid,
      BiConsumer<DataFile, DataException> damaged) {
    files.stream()
        .gather(
            Gatherers.<DataFile, Runnable>mapConcurrent(
                FILES_AT_ONCE,
                file -> {
                  try {
                    Footer footer = of(file).footer;
                    return () -> valid.accept(file, footer);
                  } catch (StorageException e) {
                    throw e;
                  } catch (DataException e) {
                    return () -> damaged.accept(file, e);
                  }
                }))
        .forEachOrdered(Runnable::run);
  }
}
