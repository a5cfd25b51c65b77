package dev.millrace.train;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.InputContext;
import dev.millrace.train.cluster.Meeting;
import dev.millrace.train.cluster.Peers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Who the workers of a job are, and which one this process is. It is immutable. Worker 0 is the
/// chief, which alone writes checkpoints and exports.
public final class Cluster {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(1);
  private static final int SHORTEST_SECRET = 16;

  private final String ownAddress;
  private final Function<String, List<String>> everyone;
  private final int worker;
  private final String secret;
  private final Duration timeout;

  private Cluster(
      String ownAddress,
      Function<String, List<String>> everyone,
      int worker,
      String secret,
      Duration timeout) {
    if (secret.length() < SHORTEST_SECRET) {
      throw new IllegalArgumentException(
          "the job's secret must have "
              + SHORTEST_SECRET
              + " characters or more, and be the same on all workers (MILLRACE_JOB_SECRET)");
    }
    this.ownAddress = ownAddress;
    this.everyone = everyone;
    this.worker = worker;
    this.secret = secret;
    this.timeout = timeout;
  }

  /// Returns the cluster in which this process is worker number `worker`.
  ///
  /// @param addresses each worker's `host:port`. A worker listens at its own, and nowhere else.
  /// @param secret a random text that only this job's workers know
  public static Cluster of(List<String> addresses, int worker, String secret) {
    List<String> all = List.copyOf(addresses);
    all.forEach(Cluster::address);
    var _ = new InputContext(worker, all.size());
    return new Cluster(all.get(worker), _ -> all, worker, secret, DEFAULT_TIMEOUT);
  }

  /// Returns a cluster whose workers listen at free ports, and learn each other's from an engine.
  ///
  /// @param host this worker's name or address, as the others reach it
  /// @param allGather is given this worker's `host:port`, and returns every worker's, in order
  public static Cluster discovered(
      String host, int worker, String secret, Function<String, List<String>> allGather) {
    return new Cluster(host + ":0", allGather, worker, secret, DEFAULT_TIMEOUT);
  }

  /// Returns the cluster in the variable `TF_CONFIG`, as Kubeflow and Vertex AI set it, or empty if
  /// that is not set or names one worker. The secret is the variable `MILLRACE_JOB_SECRET`.
  public static Optional<Cluster> fromTfConfig() {
    return fromTfConfig(
        System.getenv().getOrDefault("TF_CONFIG", ""),
        System.getenv().getOrDefault("MILLRACE_JOB_SECRET", ""));
  }

  static Optional<Cluster> fromTfConfig(String json, String secret) {
    var values = new HashMap<String, String>();
    try (JsonParser parser = new JsonFactory().createParser(json)) {
      for (JsonToken token; (token = parser.nextToken()) != null; ) {
        if (token.isScalarValue()) {
          values.put(parser.getParsingContext().pathAsPointer().toString(), parser.getText());
        }
      }
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "TF_CONFIG is not JSON: " + String.valueOf(e.getMessage()).lines().findFirst().orElse(""),
          e);
    }
    String type = values.getOrDefault("/task/type", "");
    String own = "/cluster/" + type + "/" + values.getOrDefault("/task/index", "0");
    List<String> tasks =
        Stream.of("chief", "master", "worker")
            .flatMap(role ->
                IntStream.iterate(0, i -> i + 1)
                    .mapToObj(i -> "/cluster/" + role + "/" + i)
                    .takeWhile(values::containsKey))
            .toList();
    if (values.containsKey("/cluster/ps/0")
        || type.equals("evaluator")
        || (!tasks.isEmpty() && !tasks.contains(own))) {
      throw new IllegalArgumentException(
          "TF_CONFIG must name this task among the cluster's chief and workers, and have no parameter servers; the task is "
              + own.substring("/cluster/".length()));
    }
    return tasks.size() < 2
        ? Optional.empty()
        : Optional.of(
            of(
                tasks.stream().map(task -> requireNonNull(values.get(task))).toList(),
                tasks.indexOf(own),
                secret));
  }

  /// Returns this process's number among the workers.
  public int worker() {
    return worker;
  }

  /// Sets how long a worker may be silent before the others fail: a minute by default. One that is
  /// alive has ten times as long to join, and to reach each step.
  public Cluster withTimeout(Duration limit) {
    if (limit.toMillis() < 1 || limit.toDays() > 20) {
      throw new IllegalArgumentException(
          "the timeout must be from a millisecond to 20 days, but is " + limit);
    }
    return new Cluster(ownAddress, everyone, worker, secret, limit);
  }

  private static InetSocketAddress address(String text) {
    Matcher parts = Pattern.compile("\\[?(.+?)]?:(\\d{1,5})").matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "a worker's address must be host:port, but is '" + text + "'");
    }
    return InetSocketAddress.createUnresolved(parts.group(1), Integer.parseInt(parts.group(2)));
  }

  Peers join() {
    InetSocketAddress own = address(ownAddress);
    try (ServerSocket server = Meeting.listen(own)) {
      List<String> all = everyone.apply(own.getHostString() + ":" + server.getLocalPort());
      return new Meeting(all.stream().map(Cluster::address).toList(), worker, timeout)
          .join(server, secret);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
