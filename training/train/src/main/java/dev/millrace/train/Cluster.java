package dev.millrace.train;

import dev.millrace.InputContext;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.cluster.PeersAccess;
import dev.millrace.train.cluster.Rendezvous;
import dev.millrace.train.cluster.TfConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// Who the workers of a job are, and which one this process is. It is immutable. Worker 0 is the
/// chief, which alone writes checkpoints and exports.
public final class Cluster {

  private static final int SHORTEST_SECRET = 16;

  private final String ownAddress;
  private final Function<String, List<String>> everyone;
  private final int worker;
  private final String secret;
  private final Settings settings;

  /// What the `with` methods set. A null leaves the choice to the environment.
  private record Settings(
      Duration timeout, @Nullable String bindAddress, @Nullable Boolean tls, List<Integer> gpus) {
    static final Settings DEFAULT = new Settings(Duration.ofMinutes(1), null, null, List.of());
  }

  static {
    PeersAccess.register(Cluster.class, Cluster::join);
  }

  private Cluster(
      String ownAddress,
      Function<String, List<String>> everyone,
      int worker,
      String secret,
      Settings settings) {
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
    this.settings = settings;
  }

  /// Returns the cluster in which this process is worker number `worker`.
  ///
  /// @param addresses each worker's `host:port`. A worker listens at its own, and nowhere else.
  /// @param secret a random text that only this job's workers know
  public static Cluster of(List<String> addresses, int worker, String secret) {
    List<String> all = List.copyOf(addresses);
    all.forEach(Cluster::address);
    var _ = new InputContext(worker, all.size());
    return new Cluster(all.get(worker), _ -> all, worker, secret, Settings.DEFAULT);
  }

  /// Returns a cluster whose workers listen at free ports, and learn each other's from an engine.
  ///
  /// @param host this worker's name or address, as the others reach it
  /// @param allGather is given this worker's `host:port`, and returns every worker's, in order
  public static Cluster discovered(
      String host, int worker, String secret, Function<String, List<String>> allGather) {
    return new Cluster(host + ":0", allGather, worker, secret, Settings.DEFAULT);
  }

  /// Returns the cluster that the environment names, or empty if it names none or one worker.
  ///
  /// `MILLRACE_WORKER_ADDRESSES` lists every worker's `host:port`, with commas between them, and
  /// `MILLRACE_WORKER_INDEX` is this one's number from 0. Without them it is [#fromTfConfig].
  public static Optional<Cluster> fromEnvironment() {
    return from(System.getenv());
  }

  static Optional<Cluster> from(Map<String, String> variables) {
    String secret = variables.getOrDefault("MILLRACE_JOB_SECRET", "");
    String listed = variables.getOrDefault("MILLRACE_WORKER_ADDRESSES", "").strip();
    String index = variables.getOrDefault("MILLRACE_WORKER_INDEX", "").strip();
    if (listed.isEmpty() && index.isEmpty()) {
      return fromTfConfig(variables.getOrDefault("TF_CONFIG", ""), secret);
    }
    List<String> addresses =
        Pattern.compile("[,\\s]+")
            .splitAsStream(listed)
            .filter(address -> !address.isEmpty())
            .toList();
    if (!index.matches("\\d{1,9}") || Integer.parseInt(index) >= addresses.size()) {
      throw new IllegalArgumentException(
          "MILLRACE_WORKER_INDEX must be this worker's number, from 0, among the "
              + addresses.size()
              + " in MILLRACE_WORKER_ADDRESSES, but is '"
              + index
              + "'");
    }
    if (Set.copyOf(addresses).size() < addresses.size()) {
      throw new IllegalArgumentException(
          "MILLRACE_WORKER_ADDRESSES has an address twice; workers on one machine need a port each");
    }
    return addresses.size() < 2
        ? Optional.empty()
        : Optional.of(of(addresses, Integer.parseInt(index), secret));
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
    return with(new Settings(limit, settings.bindAddress, settings.tls, settings.gpus));
  }

  /// Makes this worker listen at `host`, and not at the name by which the others reach it. The port
  /// stays. By default it is `MILLRACE_BIND_ADDRESS`, if that is set.
  public Cluster withBindAddress(String host) {
    return with(new Settings(settings.timeout, host, settings.tls, settings.gpus));
  }

  /// Says whether the workers' traffic is encrypted, on which all must agree. By default it is,
  /// unless all addresses are on loopback or `MILLRACE_WORKER_TLS` is `false`.
  public Cluster withTls(boolean on) {
    return with(new Settings(settings.timeout, settings.bindAddress, on, settings.gpus));
  }

  /// Keeps this worker to these of its machine's GPUs, numbered as TensorFlow does. An empty list
  /// sets no limit.
  public Cluster withGpus(List<Integer> gpus) {
    return with(
        new Settings(settings.timeout, settings.bindAddress, settings.tls, List.copyOf(gpus)));
  }

  private Cluster with(Settings changed) {
    return new Cluster(ownAddress, everyone, worker, secret, changed);
  }

  /// Returns `devices`, with this worker's own GPUs in place of the machine's first ones.
  List<String> ownDevices(List<String> devices) {
    return settings.gpus.isEmpty() || !devices.getFirst().contains("GPU")
        ? devices
        : settings.gpus.stream().limit(devices.size()).map(gpu -> "/device:GPU:" + gpu).toList();
  }

  private static @Nullable Boolean tlsOfEnvironment() {
    String set = System.getenv().getOrDefault("MILLRACE_WORKER_TLS", "");
    if (!set.matches("|true|false")) {
      throw new IllegalArgumentException(
          "MILLRACE_WORKER_TLS must be true or false, but is '" + set + "'");
    }
    return set.isEmpty() ? null : Boolean.valueOf(set);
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
    String bound =
        Objects.requireNonNullElse(
            settings.bindAddress, System.getenv().getOrDefault("MILLRACE_BIND_ADDRESS", ""));
    Boolean tls = settings.tls != null ? settings.tls : tlsOfEnvironment();
    try (ServerSocket server =
        Rendezvous.listen(
            bound.isEmpty() ? own : InetSocketAddress.createUnresolved(bound, own.getPort()),
            settings.timeout)) {
      List<String> all = everyone.apply(own.getHostString() + ":" + server.getLocalPort());
      var rendezvous =
          new Rendezvous(all.stream().map(Cluster::address).toList(), worker, settings.timeout);
      return rendezvous.join(server, secret, tls != null ? tls : !rendezvous.staysOnLoopback());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
