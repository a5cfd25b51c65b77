package dev.millrace.train;

import dev.millrace.InputContext;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.cluster.Rendezvous;
import dev.millrace.train.cluster.TfConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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
    TfConfig config = TfConfig.parse(json);
    return config.addresses().size() < 2
        ? Optional.empty()
        : Optional.of(of(config.addresses(), config.worker(), secret));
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
    try (ServerSocket server = Rendezvous.listen(own)) {
      List<String> all = everyone.apply(own.getHostString() + ":" + server.getLocalPort());
      return new Rendezvous(all.stream().map(Cluster::address).toList(), worker, timeout)
          .join(server, secret);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
