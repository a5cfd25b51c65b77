package dev.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/// An object store on loopback with one bucket, which can be made slow or faulty.
public abstract class FakeServer implements AutoCloseable {
  public static final String BUCKET = "bucket";

  private static final int PAGE = 3;
  private static final int PIECE = 64 << 10;
  private static final Duration STALL = Duration.ofSeconds(3);

  /// What happens to a request.
  public enum Fault {
    NONE,
    TIMEOUT_408,
    BUSY_429,
    ERROR_503,
    RESET,
    CUT_SHORT,
    STALLED
  }

  /// One version of an object.
  public record Stored(ByteBuffer bytes, long generation, boolean gzip) {}

  public final NavigableMap<String, Stored> objects = new ConcurrentSkipListMap<>();

  /// The bytes of objects that have been sent.
  public final AtomicLong downloaded = new AtomicLong();

  /// The objects that listings have named.
  public final AtomicLong listed = new AtomicLong();

  /// Each request's method, address and range.
  public final Queue<String> requests = new ConcurrentLinkedQueue<>();

  public volatile Supplier<Fault> faults = () -> Fault.NONE;
  public volatile Duration latency = Duration.ZERO;
  public volatile long bytesPerSecond = Long.MAX_VALUE;

  private final AtomicLong generations = new AtomicLong(1000);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  @SuppressWarnings("this-escape") // No request comes before the caller knows the port.
  protected FakeServer() {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 512);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", exchange -> new Call(exchange, faults.get()).serve());
    server.setExecutor(threads);
    server.start();
  }

  protected abstract void answer(Call call) throws IOException;

  /// Answers with an error in the service's own form.
  protected abstract void refuse(Call call, int status, String reason) throws IOException;

  public URI endpoint() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  public Stored put(String key, byte[] bytes, boolean gzip) {
    var stored = new Stored(ByteBuffer.wrap(bytes), generations.incrementAndGet(), gzip);
    objects.put(key, stored);
    return stored;
  }

  /// Gives one request in five a fault, of each kind in turn.
  public void failOneInFive() {
    var count = new AtomicInteger();
    Fault[] kinds = Fault.values();
    faults =
        () -> {
          int number = count.getAndIncrement();
          return number % 5 == 0 ? kinds[1 + number / 5 % (kinds.length - 1)] : Fault.NONE;
        };
  }

  /// One page of a listing. Every other page is empty, as the real services' may be.
  protected record Page(
      SortedMap<String, Stored> objects, List<String> folders, Optional<String> next) {}

  protected Page page(Call call, String token) {
    if (!token.startsWith("full")) {
      return new Page(
          new TreeMap<>(), List.of(), Optional.of("full" + token.replaceFirst("^empty", "")));
    }
    String prefix = call.query("prefix");
    String after = token.substring("full".length());
    List<String> names =
        objects.tailMap(after, false).keySet().stream()
            .filter(key -> key.startsWith(prefix))
            .map(key ->
                call.query("delimiter").isEmpty() || key.indexOf('/', prefix.length()) < 0
                    ? key
                    : key.substring(0, key.indexOf('/', prefix.length()) + 1))
            .filter(name -> !name.equals(after))
            .distinct()
            .limit(PAGE)
            .toList();
    var found = new TreeMap<String, Stored>();
    var folders = new ArrayList<String>();
    for (String name : names) {
      Stored object = objects.get(name);
      if (!call.query("delimiter").isEmpty() && name.indexOf('/', prefix.length()) >= 0) {
        folders.add(name);
      } else if (object != null) {
        found.put(name, object);
      }
    }
    listed.addAndGet(found.size());
    return new Page(
        found,
        folders,
        names.size() < PAGE ? Optional.empty() : Optional.of("empty" + names.getLast()));
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  /// One request.
  public final class Call {
    public final HttpExchange exchange;
    private final Fault fault;
    private byte[] body = {};

    private Call(HttpExchange exchange, Fault fault) {
      this.exchange = exchange;
      this.fault = fault;
    }

    private void serve() throws IOException {
      InputStream in = exchange.getRequestBody();
      body =
          (header("Content-Encoding").equals("gzip") ? new GZIPInputStream(in) : in).readAllBytes();
      requests.add(
          exchange.getRequestMethod()
              + " "
              + URLDecoder.decode(exchange.getRequestURI().toString(), UTF_8)
              + " "
              + header("Range"));
      LockSupport.parkNanos(latency.toNanos());
      switch (fault) {
        case TIMEOUT_408, BUSY_429, ERROR_503 ->
            refuse(this, Integer.parseInt(fault.name().replaceAll("\\D", "")), "backendError");
        case RESET ->
            throw new IOException("The server closes the connection of a handler that throws.");
        default -> answer(this);
      }
      exchange.close();
    }

    public byte[] body() {
      return body;
    }

    public String header(String name) {
      return Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst(name), "");
    }

    public String query(String name) {
      return Stream.of(
              Objects.requireNonNullElse(exchange.getRequestURI().getRawQuery(), "").split("&", -1))
          .filter(pair -> pair.startsWith(name + "="))
          .map(pair -> URLDecoder.decode(pair.substring(name.length() + 1), UTF_8))
          .findFirst()
          .orElse("");
    }

    public void set(String name, String value) {
      exchange.getResponseHeaders().set(name, value);
    }

    public void send(int status, String type, String text) throws IOException {
      set("Content-Type", type);
      send(status, UTF_8.encode(text), new AtomicLong());
    }

    /// Sends the range of `bytes` that was asked for, or all if `ranged` is false.
    public void sendObject(ByteBuffer bytes, boolean ranged) throws IOException {
      Matcher range = Pattern.compile("bytes=(\\d+)-(\\d*)").matcher(ranged ? header("Range") : "");
      if (!range.matches()) {
        send(200, bytes.duplicate(), downloaded);
        return;
      }
      int from = Integer.parseInt(range.group(1));
      int to =
          range.group(2).isEmpty()
              ? bytes.limit()
              : (int) Math.min(bytes.limit(), Long.parseLong(range.group(2)) + 1);
      if (from >= to) {
        refuse(this, 416, "InvalidRange");
        return;
      }
      set("Content-Range", "bytes " + from + "-" + (to - 1) + "/" + bytes.limit());
      send(206, bytes.slice(from, to - from), downloaded);
    }

    private void send(int status, ByteBuffer bytes, AtomicLong counter) throws IOException {
      int length = exchange.getRequestMethod().equals("HEAD") ? 0 : bytes.remaining();
      exchange.sendResponseHeaders(status, length == 0 ? -1 : length);
      OutputStream out = exchange.getResponseBody();
      int end = fault == Fault.CUT_SHORT || fault == Fault.STALLED ? length / 2 : length;
      long began = System.nanoTime();
      for (int at = 0; at < end; at += PIECE) {
        int count = Math.min(PIECE, end - at);
        LockSupport.parkNanos(
            began + (long) ((at + count) * 1e9 / bytesPerSecond) - System.nanoTime());
        counter.addAndGet(count);
        out.write(bytes.array(), bytes.arrayOffset() + at, count);
      }
      if (length > 0 && (fault == Fault.CUT_SHORT || fault == Fault.STALLED)) {
        out.flush();
        LockSupport.parkNanos(fault == Fault.STALLED ? STALL.toNanos() : 0);
        throw new IOException("The server closes the connection of a handler that throws.");
      }
    }
  }
}
