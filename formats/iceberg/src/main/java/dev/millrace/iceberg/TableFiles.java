package dev.millrace.iceberg;

import dev.millrace.format.files.MovableStream;
import dev.millrace.parquet.Snapshot;
import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.util.Map;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;

/// Gives Iceberg's library a table's own files, from any storage. A table that has been moved or
/// copied is read where it lies now.
final class TableFiles implements FileIO {
  private static final long serialVersionUID = 1;

  /// A table's metadata, and the way to its files.
  record Opened(TableMetadata metadata, TableFiles files) {}

  /// Where the table says that it lies, and where it does, each with its closing slash.
  private final String written;

  private final String found;

  TableFiles(String written, String found) {
    this.written = written.replaceFirst("/*$", "/");
    this.found = found.replaceFirst("/*$", "/");
  }

  static Opened load(DataFile file) {
    TableMetadata metadata = TableMetadataParser.read(inputOf(file.path(), file));
    String folder = file.path().substring(0, file.path().length() - file.name().length());
    // Metadata may be kept apart from its table.
    String root =
        file.folderName().equals("metadata")
            ? folder.substring(0, folder.length() - "metadata/".length())
            : metadata.location();
    return new Opened(metadata, new TableFiles(metadata.location(), root.isEmpty() ? "." : root));
  }

  DataFile at(String location) {
    String own = found.replaceFirst("^file:(//)?(?=/)", "");
    return location.startsWith(written)
        ? DataFile.of(own + location.substring(written.length()))
        : Snapshot.fileAt(location, DataFile.of(own));
  }

  @Override
  public InputFile newInputFile(String location) {
    return inputOf(location, at(location));
  }

  private static InputFile inputOf(String location, DataFile file) {
    return new InputFile() {
      @Override
      public long getLength() {
        return file.stat().size();
      }

      @Override
      public SeekableInputStream newStream() {
        return new LibraryStream(new MovableStream(file));
      }

      @Override
      public String location() {
        return location;
      }

      @Override
      public boolean exists() {
        return file.isFile();
      }
    };
  }

  private static final class LibraryStream extends SeekableInputStream {
    private final MovableStream bytes;

    LibraryStream(MovableStream bytes) {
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
  public Map<String, String> properties() {
    return Map.of();
  }

  @Override
  public OutputFile newOutputFile(String location) {
    throw readOnly();
  }

  @Override
  public void deleteFile(String location) {
    throw readOnly();
  }

  private static UnsupportedOperationException readOnly() {
    return new UnsupportedOperationException("Millrace never writes to a table");
  }
}
