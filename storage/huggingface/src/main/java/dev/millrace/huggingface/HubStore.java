package dev.millrace.huggingface;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.format.index.Finding;
import dev.millrace.format.index.IndexFolder;
import dev.millrace.storage.FileInfo;
import dev.millrace.storage.PendingFile;
import dev.millrace.storage.Storage;
import dev.millrace.storage.remote.Location;
import dev.millrace.storage.remote.ObjectStore;
import dev.millrace.storage.remote.Refusal;
import dev.millrace.storage.remote.Retries;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The repositories of data on the Hub, as an object store. Each revision is looked up once, and
/// each commit is listed once on a machine.
final class HubStore implements ObjectStore {
  private static final Pattern NEXT_PAGE = Pattern.compile("<([^>]+)>; *rel=\"next\"");
  private static final String COMMIT = "[0-9a-f]{40}";
  private static final int LONGEST_ANSWER = 64 << 20;

  private record Entry(long size, String hash) {}

  private final HubClient client;
  private final Map<String, NavigableMap<String, Entry>> listings = new ConcurrentHashMap<>();
  private final Map<String, String> commits = new ConcurrentHashMap<>();

  /// Where the Hub has sent the requests for each content. Asking there again spares its rate
  /// limit.
  private final Map<String, URI> locations = new ConcurrentHashMap<>();

  HubStore(HubClient client) {
    this.client = client;
  }

  @Override
  public Optional<Storage.Revision> revisionOf(Location location, @Nullable String wanted)
      throws IOException {
    HubPath given = HubPath.of(location);
    String commit = lookUp(given.repository(), requireNonNullElse(wanted, given.revision()));
    return Optional.of(
        new Storage.Revision(
            location.pathOf(
                given.repository()
                    + "@"
                    + commit
                    + (given.path().isEmpty() ? "" : "/" + given.path())),
            commit));
  }

  private String lookUp(String repository, String revision) throws IOException {
    if (revision.matches(COMMIT)) {
      return revision;
    }
    String commit =
        jsonOf(
                client.get(
                    client.at(
                        "/api/datasets/"
                            + repository
                            + "/revision/"
                            + HubPath.escaped(revision)
                            + "?expand=sha"),
                    null))
            .path("sha")
            .asText();
    if (!commit.matches(COMMIT)) {
      throw new Refusal(Refusal.Kind.OTHER, "the server's answer names no commit");
    }
    return commit;
  }

  private String commitOf(HubPath path) throws IOException {
    String key = path.repository() + "@" + path.revision();
    if (!commits.containsKey(key)) {
      commits.putIfAbsent(key, lookUp(path.repository(), path.revision()));
    }
    return requireNonNull(commits.get(key));
  }

  private static JsonNode jsonOf(HttpURLConnection answer) throws IOException {
    try (InputStream in = answer.getInputStream()) {
      return new ObjectMapper().readTree(in.readNBytes(LONGEST_ANSWER));
    } catch (JsonProcessingException _) {
      throw new IOException("the server's answer is not JSON");
    }
  }

  private NavigableMap<String, Entry> filesOf(HubPath path) throws IOException {
    URI tree =
        client.at(
            "/api/datasets/"
                + path.repository()
                + "/tree/"
                + commitOf(path)
                + "?recursive=true&expand=false");
    NavigableMap<String, Entry> files = listings.get(tree.toString());
    if (files == null) {
      files = new TreeMap<>();
      for (Object each : keptListing(tree)) {
        List<?> file = (List<?>) each;
        files.put((String) file.get(0), new Entry((Long) file.get(1), (String) file.get(2)));
      }
      listings.put(tree.toString(), files);
    }
    return files;
  }

  /// The ranks of a machine take turns, so the first lists for all.
  @SuppressWarnings("try") // The lock is only held.
  private List<?> keptListing(URI tree) throws IOException {
    var finding = new Finding("files of " + tree, List.of(), false);
    synchronized (HubStore.class) {
      Path folder = Files.createDirectories(Path.of(IndexFolder.local().path()));
      try (FileChannel turns =
              FileChannel.open(
                  folder.resolve("hub.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
          FileLock turn = turns.lock()) {
        Optional<List<?>> kept = finding.find();
        if (kept.isPresent()) {
          return kept.get();
        }
        List<?> listed = listing(tree);
        finding.keep(listed);
        return listed;
      }
    }
  }

  private List<?> listing(URI first) throws IOException {
    var files = new ArrayList<List<?>>();
    var seen = new HashSet<URI>();
    for (URI page = first; page != null; ) {
      if (!seen.add(page) || !client.isHub(page)) {
        throw new Refusal(
            Refusal.Kind.OTHER, "the pages of the listing go round, or lead to another server");
      }
      URI asked = page;
      HttpURLConnection answer = client.retries.get(() -> client.get(asked, null));
      jsonOf(answer)
          .valueStream()
          .filter(entry -> entry.path("type").asText().equals("file"))
          .forEach(entry ->
              files.add(
                  List.of(
                      entry.path("path").asText(),
                      entry.path("size").asLong(),
                      entry.path("oid").asText())));
      Matcher next = NEXT_PAGE.matcher(String.valueOf(answer.getHeaderField("Link")));
      page = next.find() ? page.resolve(next.group(1)) : null;
    }
    return files;
  }

  @Override
  public Page list(Location prefix, boolean oneLevel, @Nullable String token) throws IOException {
    HubPath path = HubPath.of(prefix);
    return new Page(
        filesOf(path).tailMap(path.path()).entrySet().stream()
            .takeWhile(file -> file.getKey().startsWith(path.path()))
            .map(file ->
                FileInfo.of(
                    prefix.pathOf(path.root() + file.getKey()),
                    file.getValue().size,
                    file.getValue().hash))
            .toList(),
        List.of(),
        null);
  }

  @Override
  public Optional<FileInfo> stat(Location object) throws IOException {
    HubPath path = HubPath.of(object);
    return Optional.ofNullable(filesOf(path).get(path.path()))
        .map(file -> FileInfo.of(object.toString(), file.size, file.hash));
  }

  @Override
  public InputStream get(Location object, FileInfo version, long from, long to) throws IOException {
    HubPath path = HubPath.of(object);
    String range = "bytes=" + from + "-" + (to - 1);
    HttpURLConnection answer = null;
    URI known = locations.get(version.version());
    try {
      answer = known == null ? null : client.get(known, range);
    } catch (Refusal _) {
      locations.remove(version.version()); // Its signature has expired.
    }
    if (answer == null) {
      answer =
          client.get(
              client.at(
                  "/datasets/"
                      + path.repository()
                      + "/resolve/"
                      + commitOf(path)
                      + "/"
                      + Stream.of(path.path().split("/", -1))
                          .map(HubPath::escaped)
                          .collect(joining("/"))),
              range);
      locations.put(version.version(), URI.create(answer.getURL().toString()));
    }
    InputStream content = answer.getInputStream();
    if (answer.getResponseCode() != HttpURLConnection.HTTP_PARTIAL) {
      content.skipNBytes(from); // A small file may come whole.
    }
    return content;
  }

  private static Refusal readOnly() {
    return new Refusal(Refusal.Kind.OTHER, "Millrace only reads from the Hub");
  }

  @Override
  public void put(Location object, byte[] bytes) throws IOException {
    throw readOnly();
  }

  @Override
  public PendingFile upload(Location object, Retries retries) throws IOException {
    throw readOnly();
  }

  @Override
  public void delete(Location object) throws IOException {
    throw readOnly();
  }
}
