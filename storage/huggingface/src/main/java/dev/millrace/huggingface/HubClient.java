package dev.millrace.huggingface;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.storage.RemoteOptions;
import dev.millrace.storage.remote.Refusal;
import dev.millrace.storage.remote.Retries;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// Sends requests to the Hub, with the user's token, and waits as long as its rate limits ask.
final class HubClient {
  private static final int MOST_REDIRECTS = 8;
  private static final Duration MOST_PATIENCE = Duration.ofMinutes(30);
  private static final Duration LONGEST_WAIT = Duration.ofMinutes(10);
  private static final Pattern RESET = Pattern.compile("\\bt=(\\d{1,9})");

  private final URI endpoint;
  private final Map<String, String> variables;
  private final Duration timeout;
  final Retries retries;

  /// No thread asks the Hub before this time, by [System#nanoTime].
  private final AtomicLong quietUntil = new AtomicLong(System.nanoTime());

  HubClient(Map<String, String> variables, RemoteOptions options) {
    this.variables = variables;
    this.endpoint =
        URI.create(setting("HF_ENDPOINT").orElse("https://huggingface.co").replaceFirst("/+$", ""));
    this.timeout = options.timeout();
    this.retries = new Retries(options.attempts());
  }

  private Optional<String> setting(String name) {
    return Optional.ofNullable(variables.get(name))
        .map(String::strip)
        .filter(value -> !value.isEmpty());
  }

  private boolean isOn(String name) {
    return setting(name).filter(value -> value.matches("(?i)1|on|yes|true")).isPresent();
  }

  private Optional<String> token() throws IOException {
    String home =
        setting("HF_HOME").orElse(setting("XDG_CACHE_HOME").orElse("~/.cache") + "/huggingface");
    Path stored =
        Path.of(
            setting("HF_TOKEN_PATH")
                .orElse(home + "/token")
                .replaceFirst(
                    "^~",
                    Matcher.quoteReplacement(
                        setting("HOME").orElse(System.getProperty("user.home")))));
    Optional<String> given = setting("HF_TOKEN").or(() -> setting("HUGGING_FACE_HUB_TOKEN"));
    Optional<String> token =
        given.isEmpty() && Files.isRegularFile(stored)
            ? Optional.of(Files.readString(stored).strip())
            : given;
    if (token.filter(text -> !text.matches("\\p{Graph}*")).isPresent()) {
      throw new Refusal(Refusal.Kind.BAD_CREDENTIALS, "the token has characters that no token has");
    }
    return token.filter(text -> !text.isEmpty() && !isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN"));
  }

  URI at(String path) {
    return URI.create(endpoint + path);
  }

  boolean isHub(URI address) {
    return endpoint.getScheme().equals(address.getScheme())
        && endpoint.getRawAuthority().equals(address.getRawAuthority());
  }

  /// Returns the answer after any redirects, which only the Hub itself gets the token in.
  ///
  /// @param range the header of that name, or null
  HttpURLConnection get(URI first, @Nullable String range) throws IOException {
    if (isOn("HF_HUB_OFFLINE")
        && !List.of("127.0.0.1", "localhost", "[::1]").contains(endpoint.getHost())) {
      throw new Refusal(Refusal.Kind.OTHER, "HF_HUB_OFFLINE is set");
    }
    URI address = first;
    Duration waited = Duration.ZERO;
    for (int redirects = 0; redirects <= MOST_REDIRECTS; ) {
      HttpURLConnection answer = send(address, range);
      int status = answer.getResponseCode();
      if (status / 100 == 2) {
        return answer;
      }
      try (InputStream _ = status / 100 == 3 ? answer.getInputStream() : answer.getErrorStream()) {
        // Closing it frees the connection.
      }
      if (status / 100 == 3 && answer.getHeaderField("Location") != null) {
        address = redirected(address, answer.getHeaderField("Location"));
        redirects++;
      } else if (status == 429 && waited.compareTo(MOST_PATIENCE) < 0) {
        Duration pause = pauseAfter(answer, waited);
        waited = waited.plus(pause);
        long until = System.nanoTime() + pause.toNanos();
        if (quietUntil.getAndAccumulate(until, (known, own) -> own - known > 0 ? own : known)
                - System.nanoTime()
            < 0) {
          System.getLogger("dev.millrace")
              .log(
                  System.Logger.Level.WARNING,
                  "the Hub limits the rate of requests; waiting " + pause.toSeconds() + " s");
        }
      } else {
        throw refusal(status, answer.getHeaderField("X-Error-Code"));
      }
    }
    throw new Refusal(Refusal.Kind.OTHER, "it is redirected again and again");
  }

  private static URI redirected(URI from, String location) throws Refusal {
    try {
      URI to = from.resolve(new URI(location));
      if ("https".equals(to.getScheme()) || from.getScheme().equals(to.getScheme())) {
        return to;
      }
    } catch (URISyntaxException _) {
      // The message would quote a signed address.
    }
    throw new Refusal(Refusal.Kind.OTHER, "it is redirected to an address that is not safe");
  }

  private HttpURLConnection send(URI address, @Nullable String range) throws IOException {
    try {
      Thread.sleep(Duration.ofNanos(Math.max(0, quietUntil.get() - System.nanoTime())));
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting for the Hub");
    }
    var request = (HttpURLConnection) address.toURL().openConnection();
    request.setInstanceFollowRedirects(false);
    request.setConnectTimeout((int) timeout.toMillis());
    request.setReadTimeout((int) timeout.toMillis());
    request.setRequestProperty("User-Agent", "millrace");
    request.setRequestProperty("Accept-Encoding", "identity");
    if (range != null) {
      request.setRequestProperty("Range", range);
    }
    if (isHub(address)) {
      token().ifPresent(token -> request.setRequestProperty("Authorization", "Bearer " + token));
    }
    try {
      var _ = request.getResponseCode();
    } catch (IOException e) {
      throw Refusal.ofNetwork(e);
    }
    return request;
  }

  /// The Hub says when its window ends. Where nothing does, the pauses double.
  private static Duration pauseAfter(HttpURLConnection answer, Duration waited) {
    Matcher reset = RESET.matcher(String.valueOf(answer.getHeaderField("RateLimit")));
    long seconds =
        reset.find()
            ? Long.parseLong(reset.group(1))
            : answer.getHeaderFieldLong("Retry-After", waited.toSeconds());
    return Duration.ofSeconds(Math.clamp(seconds, 1, LONGEST_WAIT.toSeconds()));
  }

  private static IOException refusal(int status, @Nullable String code) {
    return switch (requireNonNullElse(code, "")) {
      case "GatedRepo" ->
          new Refusal(
              Refusal.Kind.FORBIDDEN,
              "the data set is gated; accept its terms on the Hub, and set HF_TOKEN");
      case "RevisionNotFound" ->
          new Refusal(Refusal.Kind.OTHER, "the data set has no such revision");
      case String other when other.equals("RepoNotFound") || status == 401 ->
          new Refusal(
              Refusal.Kind.OTHER,
              "there is no such data set, or it is private; check its name, and HF_TOKEN");
      default -> Refusal.ofStatus(status, code);
    };
  }
}
