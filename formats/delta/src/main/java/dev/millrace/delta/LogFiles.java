package dev.millrace.delta;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.format.files.MovableStream;
import dev.millrace.parquet.Snapshot;
import dev.millrace.storage.DataFile;
import io.delta.kernel.defaults.engine.fileio.FileIO;
import io.delta.kernel.defaults.engine.fileio.InputFile;
import io.delta.kernel.defaults.engine.fileio.OutputFile;
import io.delta.kernel.defaults.engine.fileio.SeekableInputStream;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.DataInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/// Gives Kernel a table's own files, from any storage. Kernel reads paths as URIs, so it knows the
/// table by a name that needs no escaping.
final class LogFiles implements FileIO {
  static final String ROOT = "millrace://table/root";

  private static final String LOG = ROOT + "/_delta_log/";

  private final DataFile root;

  /// The log as it was listed once, by Kernel's paths.
  private final NavigableMap<String, DataFile> log = new TreeMap<>();

  LogFiles(DataFile root, List<DataFile> listed) {
    this.root = root;
    int prefix = root.resolve("_delta_log/").path().length();
    listed.forEach(file -> log.put(LOG + file.path().substring(prefix), file));
  }

  /// Returns a file that the log names, by a URI that may be relative.
  DataFile dataFile(String uri) {
    return at(URLDecoder.decode(uri.replace("+", "%2B"), UTF_8));
  }

  private DataFile at(String path) {
    return path.matches("(?s)/.*|[a-z][a-z0-9]*:/.*")
        ? Snapshot.fileAt(path, root)
        : root.resolve(path);
  }

  /// Returns the file at one of Kernel's paths.
  DataFile file(String path) {
    DataFile listed = log.get(path);
    return listed != null
        ? listed
        : at(path.startsWith(ROOT + "/") ? path.substring(ROOT.length() + 1) : path);
  }

  @Override
  public CloseableIterator<FileStatus> listFrom(String path) {
    return Utils.toCloseableIterator(
        log.tailMap(path).entrySet().stream()
            .filter(entry -> entry.getKey().lastIndexOf('/') == path.lastIndexOf('/'))
            .map(entry -> FileStatus.of(entry.getKey(), entry.getValue().stat().size(), 0))
            .iterator());
  }

  @Override
  public FileStatus getFileStatus(String path) throws FileNotFoundException {
    return FileStatus.of(path, existing(path).stat().size(), 0);
  }

  private DataFile existing(String path) throws FileNotFoundException {
    if (!log.containsKey(path) && (path.startsWith(LOG) || !file(path).isFile())) {
      throw new FileNotFoundException(file(path).path());
    }
    return file(path);
  }

  @Override
  public String resolvePath(String path) {
    return path;
  }

  @Override
  public InputFile newInputFile(String path, long size) {
    return new InputFile() {
      @Override
      public long length() throws IOException {
        return existing(path).stat().size();
      }

      @Override
      public String path() {
        return path;
      }

      @Override
      public SeekableInputStream newStream() throws IOException {
        return new KernelStream(new MovableStream(existing(path)));
      }
    };
  }

  private static final class KernelStream extends SeekableInputStream {
    private final MovableStream bytes;

    KernelStream(MovableStream bytes) {
      this.bytes = bytes;
    }

    @Override
    public long getPos() {
      return bytes.position();
    }

    @Override
    public void seek(long position) throws IOException {
      bytes.moveTo(position);
    }

    @Override
    public void readFully(byte[] into, int from, int length) throws IOException {
      new DataInputStream(bytes).readFully(into, from, length);
    }

    @Override
    public int read() throws IOException {
      return bytes.read();
    }

    @Override
    public int read(byte[] into, int from, int length) throws IOException {
      return bytes.read(into, from, length);
    }

    @Override
    public void close() throws IOException {
      bytes.close();
    }
  }

  @Override
  public Optional<String> getConf(String name) {
    return Optional.empty();
  }

  static UnsupportedOperationException readOnly() {
    return new UnsupportedOperationException("Millrace never writes to a table");
  }

  @Override
  public boolean mkdirs(String path) {
    throw readOnly();
  }

  @Override
  public OutputFile newOutputFile(String path) {
    throw readOnly();
  }

  @Override
  public boolean delete(String path) {
    throw readOnly();
  }

  @Override
  public void copyFileAtomically(String from, String to, boolean overwrite) {
    throw readOnly();
  }
}
