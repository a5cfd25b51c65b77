package dev.millrace.storage;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// How Cloud Storage and S3 are read. It is immutable: each setting returns a new one.
public final class RemoteOptions {
  private static final long DEFAULT_CACHE_BYTES = 10_000_000_000L;

  private final @Nullable Path cacheFolder;
  private final long cacheBytes;
  private final Duration timeout;
  private final int attempts;

  private RemoteOptions(
      @Nullable Path cacheFolder, long cacheBytes, Duration timeout, int attempts) {
    if (cacheBytes < 1 || timeout.toMillis() < 1 || timeout.toDays() > 0 || attempts < 1) {
      throw new IllegalArgumentException(
          "the cache's size, the timeout and the attempts must be above 0, and the timeout under a day, but they are "
              + List.of(cacheBytes, timeout, attempts));
    }
    this.cacheFolder = cacheFolder;
    this.cacheBytes = cacheBytes;
    this.timeout = timeout;
    this.attempts = attempts;
  }

  /// Returns the defaults, as `MILLRACE_CACHE_DIR`, `MILLRACE_CACHE_BYTES`,
  /// `MILLRACE_REMOTE_TIMEOUT_SECONDS` and `MILLRACE_REMOTE_ATTEMPTS` change them.
  public static RemoteOptions fromEnvironment() {
    String folder = System.getenv().getOrDefault("MILLRACE_CACHE_DIR", "");
    return new RemoteOptions(
        folder.isEmpty() ? null : Path.of(folder),
        number("MILLRACE_CACHE_BYTES", DEFAULT_CACHE_BYTES),
        Duration.ofSeconds(number("MILLRACE_REMOTE_TIMEOUT_SECONDS", 20)),
        Math.clamp(number("MILLRACE_REMOTE_ATTEMPTS", 10), 0, Integer.MAX_VALUE));
  }

  private static long number(String variable, long usual) {
    String text = System.getenv().getOrDefault(variable, "");
    if (!text.matches("\\d{0,18}")) {
      throw new IllegalArgumentException(
          variable + " must be a whole number, but is '" + text + "'");
    }
    return text.isEmpty() ? usual : Long.parseLong(text);
  }

  /// Keeps up to `bytes` of what is read in a local folder, which processes may share. There is no
  /// cache by default.
  public RemoteOptions withCache(Path folder, long bytes) {
    return new RemoteOptions(requireNonNull(folder), bytes, timeout, attempts);
  }

  /// Sets how long a request may stall before it is made again: 20 seconds by default.
  public RemoteOptions withTimeout(Duration limit) {
    return new RemoteOptions(cacheFolder, cacheBytes, limit, attempts);
  }

  /// Sets how many attempts in a row may fail before that is an error: 10 by default, with about 20
  /// seconds of pauses between them.
  public RemoteOptions withAttempts(int count) {
    return new RemoteOptions(cacheFolder, cacheBytes, timeout, count);
  }

  /// Returns the cache's folder, if there is a cache.
  public Optional<Path> cacheFolder() {
    return Optional.ofNullable(cacheFolder);
  }

  /// Returns the most that the cache holds.
  public long cacheBytes() {
    return cacheBytes;
  }

  /// Returns how long a request may stall.
  public Duration timeout() {
    return timeout;
  }

  /// Returns how many attempts in a row may fail.
  public int attempts() {
    return attempts;
  }
}
