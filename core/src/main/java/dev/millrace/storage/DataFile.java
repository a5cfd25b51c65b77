package dev.millrace.storage;

import dev.millrace.codec.compression.InflatingStream;
import dev.millrace.error.DamagedStreamException;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.storage.paths.PartitionFolders;
import dev.millrace.storage.paths.PathNames;
import dev.millrace.storage.paths.ShardGap;
import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A file in any [Storage]. Failures are [StorageException]s that name it.
///
/// ```java
/// for (DataFile file : DataFile.of("data/train-*.tfrecord").list()) {
///   System.out.println(file.name() + " " + file.stat().size());
/// }
/// DataFile.of("out/notes.txt").write(bytes);
/// ```
///
/// A file from a listing is pinned to the version that was listed: reading it after it has been
/// replaced is an error, never a mixture of old and new.
public final class DataFile {
  private static final Pattern SCHEME = Pattern.compile("([a-zA-Z][a-zA-Z0-9+.-]+)://");

  private final Storage storage;
  private final String path;
  private final @Nullable FileInfo pinned;

  /// Where the part of the path begins that lies below the folder or the glob that was listed.
  private final int below;

  private DataFile(Storage storage, String path, @Nullable FileInfo pinned, int below) {
    this.below = below;
    if (path.isEmpty()) {
      throw new IllegalArgumentException("the path is empty");
    }
    this.storage = storage;
    this.path = path;
    this.pinned = pinned;
  }

  /// Returns the file at a local path or a URI. It need not exist.
  public static DataFile of(String path) {
    Matcher scheme = SCHEME.matcher(path);
    if (!scheme.lookingAt()) {
      return of(Storage.of(FileSystems.getDefault()), path.replace(File.separatorChar, '/'));
    }
    if (scheme.group(1).equals("file")) {
      return of(path.substring(scheme.end()));
    }
    Optional<StorageProvider> provider =
        providers()
            .filter(each -> each.scheme().equals(scheme.group(1)))
            .findFirst()
            .or(() -> providers().filter(each -> each.alsoServes(scheme.group(1))).findFirst());
    if (provider.isPresent()) {
      return of(provider.get().storage(), path);
    }
    String artifact =
        switch (scheme.group(1)) {
          case "gs" -> "millrace-gcs";
          case "s3" -> "millrace-s3";
          case "hf" -> "millrace-huggingface";
          case "hdfs", "s3a", "abfs", "abfss" -> "millrace-hadoop and Hadoop's client";
          default -> null;
        };
    throw new StorageException(
        path,
        "no storage provider for "
            + scheme.group()
            + " is installed"
            + (artifact == null ? "" : "; add dev.millrace:" + artifact + " to the class path"),
        null);
  }

  /// Inside Spark, not every thread has the class loader that holds Millrace.
  private static Stream<StorageProvider> providers() {
    return Stream.of(
            Thread.currentThread().getContextClassLoader(), DataFile.class.getClassLoader())
        .distinct()
        .flatMap(loader -> ServiceLoader.load(StorageProvider.class, loader).stream())
        .map(ServiceLoader.Provider::get);
  }

  /// Returns the file at a path of any NIO file system.
  public static DataFile of(Path path) {
    return of(Storage.of(path.getFileSystem()), PathNames.textOf(path));
  }

  /// Returns the file at `path` in `storage`.
  public static DataFile of(Storage storage, String path) {
    return new DataFile(storage, path, null, path.length());
  }

  /// Returns the files that this path stands for, sorted: itself, all below it if it is a folder,
  /// and otherwise those that it matches as a glob (`*`, `**`, `?`, `[a-z]`, `{a,b}`,
  /// `{000..127}`).
  ///
  /// Folders and globs leave out hidden names, markers such as `_SUCCESS`, and index files that lie
  /// beside their data.
  ///
  /// @throws StorageException if there are none, or if a set of numbered shards has a gap
  public List<DataFile> list() {
    List<DataFile> files = listDespiteGaps();
    if (pinned == null) {
      ShardGap.refuse(path, files.stream().map(DataFile::path).toList());
    }
    return files;
  }

  /// Like [#list], but a set of numbered shards, such as `train-00001-of-00003`, may lack some.
  public List<DataFile> listDespiteGaps() {
    if (pinned != null) {
      return List.of(this);
    }
    try {
      Listing listing = Listing.of(storage, path);
      return listing.files().stream()
          .map(info -> new DataFile(storage, info.path(), info, listing.prefix().length()))
          .toList();
    } catch (IOException e) {
      throw StorageException.of(path, "list", e);
    }
  }

  /// Returns every file below this folder, sorted, with nothing left out. There may be none.
  public List<DataFile> walk() {
    try {
      return storage.list(resolve("").path, _ -> true).stream()
          .sorted(Comparator.comparing(FileInfo::path))
          .map(info -> new DataFile(storage, info.path(), info, resolve("").path.length()))
          .toList();
    } catch (IOException e) {
      throw StorageException.of(path, "list", e);
    }
  }

  /// Returns the whole path.
  public String path() {
    return path;
  }

  /// Returns the last part of the path.
  public String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /// Returns the name of the folder that holds the file, or empty if the path gives none.
  public String folderName() {
    int end = Math.max(0, path.lastIndexOf('/'));
    return path.substring(Math.min(end, path.lastIndexOf('/', end - 1) + 1), end);
  }

  /// Returns what the `key=value` folders between the listed folder or glob and this file say, as
  /// Spark and Hive write them. A missing value is empty. A file that was named by itself has none.
  public Map<String, String> partitions() {
    return PartitionFolders.in(path.substring(below));
  }

  /// Returns the file at `relative` inside this folder.
  public DataFile resolve(String relative) {
    return of(storage, path + (path.endsWith("/") ? "" : "/") + relative);
  }

  /// Returns the file called `name` in the folder that holds this one.
  public DataFile sibling(String name) {
    return of(storage, path.substring(0, path.lastIndexOf('/') + 1) + name);
  }

  /// Returns the file at another path in the same storage.
  public DataFile withPath(String other) {
    return of(storage, other);
  }

  /// Returns this file, under its own path, with the content of `copy`.
  public DataFile readFrom(DataFile copy) {
    return new DataFile(copy.storage, path, copy.stat(), below);
  }

  /// Returns this file as a table's log describes it, without asking its storage. Such a file is
  /// never rewritten.
  ///
  /// @param version changes with whatever else decides its rows
  /// @param whenGone what to say if it is not there when it is read
  public DataFile described(long size, String version, String whenGone) {
    return new DataFile(
        new DescribedFile(storage, whenGone),
        path,
        FileInfo.of(path, size, version),
        path.length());
  }

  /// See [Storage#revisionOf]. A path whose scheme is a format's, and no storage's, has none.
  public static Optional<Storage.Revision> revisionOf(String path, @Nullable String wanted) {
    Matcher scheme = SCHEME.matcher(path);
    try {
      return !scheme.lookingAt() || scheme.group(1).contains("+")
          ? Optional.empty()
          : of(path).storage.revisionOf(path, wanted);
    } catch (IOException e) {
      throw StorageException.of(path, "list", e);
    }
  }

  /// Returns whether a file, not a folder, is at this path now.
  public boolean isFile() {
    return find().isPresent();
  }

  /// Returns the size and version: those that were listed, or else the present ones.
  public FileInfo stat() {
    return pinned != null
        ? pinned
        : find().orElseThrow(() -> new StorageException(path, "there is no such file", null));
  }

  private Optional<FileInfo> find() {
    try {
      return storage.stat(path);
    } catch (IOException e) {
      throw StorageException.of(path, "read", e);
    }
  }

  /// Returns the whole content, without any `Content-Encoding`.
  public byte[] read() {
    FileInfo info = stat();
    int most = (int) Math.min(Integer.MAX_VALUE - 8, Runtime.getRuntime().maxMemory() / 2);
    if (info.size() > most) {
      throw tooLarge(String.valueOf(info.size()));
    }
    try (InputStream in = storage.read(info, 0, info.size())) {
      if (info.gzipEncoded()) {
        // Content of unknown length is held twice over while it is read.
        return unzipped(in, most / 2);
      }
      var content = new byte[(int) info.size()];
      new DataInputStream(in).readFully(content);
      return content;
    } catch (DamagedStreamException e) {
      throw new DataException(String.valueOf(e.getMessage()), Origin.ofFile(path), null, e);
    } catch (IOException e) {
      throw StorageException.of(path, "read", e);
    }
  }

  private byte[] unzipped(InputStream in, int most) throws IOException {
    try (var plain = new InflatingStream(in, true)) {
      byte[] content = plain.readNBytes(most + 1);
      if (content.length > most) {
        throw tooLarge("over " + most);
      }
      return content;
    }
  }

  private DataException tooLarge(String bytes) {
    return new DataException(
        bytes + " bytes are too many to hold in memory; stream the file, or raise -Xmx",
        Origin.ofFile(path),
        null,
        null);
  }

  /// Opens the stored bytes from `offset` to the end. The caller closes the stream.
  public InputStream open(long offset) {
    FileInfo info = stat();
    return open(info, offset, info.size() - offset);
  }

  /// Like [#open(long)], but for `length` bytes. A bucket is asked for no more than those.
  public InputStream open(long offset, long length) {
    return open(stat(), offset, length);
  }

  private InputStream open(FileInfo info, long offset, long length) {
    try {
      return storage.read(info, offset, length);
    } catch (IOException e) {
      throw StorageException.of(path, "read", e);
    }
  }

  /// Opens the content for reads at any offset. The caller closes the reader.
  public RandomReader openRandom() {
    try {
      return storage.openRandom(stat());
    } catch (IOException e) {
      throw StorageException.of(path, "read", e);
    }
  }

  /// Returns whether the file is across a network.
  public boolean isRemote() {
    return storage.isRemote();
  }

  /// Replaces the content, all at once. Missing folders are made.
  public void write(byte[] content) {
    try (PendingFile out = create()) {
      out.write(content);
      out.commit();
    } catch (IOException e) {
      throw StorageException.of(path, "write", e);
    }
  }

  /// Starts a file that appears at this path when it is committed.
  public PendingFile create() {
    try {
      return storage.create(path);
    } catch (IOException e) {
      throw StorageException.of(path, "write", e);
    }
  }

  /// Deletes the file, if there is one.
  public void delete() {
    try {
      storage.delete(path);
    } catch (IOException e) {
      throw StorageException.of(path, "delete", e);
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DataFile file && path.equals(file.path) && storage.equals(file.storage);
  }

  @Override
  public int hashCode() {
    return path.hashCode();
  }

  @Override
  public String toString() {
    return path;
  }
}
