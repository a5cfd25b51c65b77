package dev.millrace.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;

/// Cloud Storage's JSON API: listing, metadata, ranged downloads with transcoding and
/// preconditions, multipart and resumable uploads, and deletion. `/token` is an OAuth token server.
public final class FakeGcs extends FakeServer {
  public static final String TOKEN = "ya29.not-to-be-shown";

  private static final String JSON = "application/json";
  private static final Pattern PATH =
      Pattern.compile("(?:/download|/upload)?/storage/v1/b/([^/]+)/o(?:/(.+))?", Pattern.DOTALL);
  private static final Pattern CONTENT_RANGE =
      Pattern.compile("bytes (?:\\*|(\\d+)-\\d+)/(\\*|\\d+)");

  /// Whom the bucket lets in.
  public enum Access {
    PUBLIC,
    SIGNED_IN,
    NOBODY,
    EXPIRED,
    REQUESTER_PAYS
  }

  public volatile Access access = Access.PUBLIC;

  /// The code with which [Access#NOBODY] refuses.
  public volatile String reason = "forbidden";

  /// The token server answers so many more requests with an error or with nonsense.
  public final AtomicInteger tokenFailures = new AtomicInteger();

  private record Session(String key, ByteArrayOutputStream bytes) {}

  private final Map<String, Session> sessions = new ConcurrentHashMap<>();

  public void dropUploads() {
    sessions.clear();
  }

  private static String quoted(String text) {
    return "\"" + text.replace("\\", "\\\\").replace("\"", "\\\"") + "\"";
  }

  private static String describe(String key, Stored object) {
    return "{\"kind\": \"storage#object\", \"bucket\": \"bucket\", \"name\": %s, \"size\": \"%d\", \"generation\": \"%d\"%s}"
        .formatted(
            quoted(key),
            object.bytes().limit(),
            object.generation(),
            object.gzip() ? ", \"contentEncoding\": \"gzip\"" : "");
  }

  @Override
  protected void refuse(Call call, int status, String reason) throws IOException {
    // The token is quoted, as a careless proxy might do.
    call.send(
        status,
        JSON,
        "{\"error\": {\"code\": %d, \"message\": %s, \"errors\": [{\"reason\": %s}]}}"
            .formatted(
                status, quoted(reason + " " + call.header("Authorization")), quoted(reason)));
  }

  @Override
  protected void answer(Call call) throws IOException {
    Matcher path = PATH.matcher(call.exchange.getRequestURI().getPath());
    if (!path.matches() && tokenFailures.get() > 0) {
      call.send(tokenFailures.getAndDecrement() % 2 == 0 ? 502 : 200, "text/html", "<html>");
    } else if (!path.matches()) {
      call.send(
          access == Access.EXPIRED ? 400 : 200,
          JSON,
          access == Access.EXPIRED
              ? "{\"error\": \"invalid_grant\"}"
              : "{\"access_token\": \"" + TOKEN + "\", \"expires_in\": 3600}");
    } else if (access != Access.PUBLIC
        && (access == Access.EXPIRED || !call.header("Authorization").equals("Bearer " + TOKEN))) {
      refuse(call, 401, "Invalid Credentials");
    } else if (access == Access.NOBODY) {
      refuse(call, 403, reason);
    } else if (access == Access.REQUESTER_PAYS
        && call.query("userProject").isEmpty()
        && call.query("upload_id").isEmpty()) {
      refuse(call, 400, "Bucket is a requester pays bucket but no user project provided.");
    } else if (!path.group(1).equals(BUCKET)) {
      refuse(call, 404, "The specified bucket does not exist.");
    } else if (path.group(2) != null) {
      object(call, path.group(2));
    } else if (call.exchange.getRequestMethod().equals("GET")) {
      Page page = page(call, call.query("pageToken"));
      call.send(
          200,
          JSON,
          "{\"kind\": \"storage#objects\""
              + page.next().map(token -> ", \"nextPageToken\": " + quoted(token)).orElse("")
              + page.folders().stream()
                  .map(FakeGcs::quoted)
                  .collect(joining(", ", ", \"prefixes\": [", "]"))
              + (page.objects().isEmpty()
                  ? ""
                  : page.objects().entrySet().stream()
                      .map(each -> describe(each.getKey(), each.getValue()))
                      .collect(joining(", ", ", \"items\": [", "]")))
              + "}");
    } else {
      upload(call);
    }
  }

  private void object(Call call, String key) throws IOException {
    Stored object = objects.get(key);
    if (object == null
        || !Set.of("", "" + object.generation()).contains(call.query("generation"))) {
      refuse(call, 404, "No such object");
    } else if (!Set.of("", "" + object.generation()).contains(call.query("ifGenerationMatch"))) {
      refuse(call, 412, "conditionNotMet");
    } else if (call.exchange.getRequestMethod().equals("DELETE")) {
      objects.remove(key);
      call.send(204, JSON, "");
    } else if (!call.query("alt").equals("media")) {
      call.send(200, JSON, describe(key, object));
    } else {
      call.set("x-goog-generation", "" + object.generation());
      ByteBuffer bytes = object.bytes();
      if (object.gzip() && call.header("Accept-Encoding").contains("gzip")) {
        call.set("Content-Encoding", "gzip");
      } else if (object.gzip()) {
        bytes =
            ByteBuffer.wrap(
                new GZIPInputStream(new ByteArrayInputStream(bytes.array())).readAllBytes());
      }
      call.sendObject(bytes, !object.gzip());
    }
  }

  private void upload(Call call) throws IOException {
    Session session = sessions.get(call.query("upload_id"));
    if (session != null) {
      resume(call, session);
      return;
    }
    if (!call.query("upload_id").isEmpty()) {
      refuse(call, 404, "notFound");
      return;
    }
    String text = new String(call.body(), ISO_8859_1);
    Matcher name = Pattern.compile("\"name\" ?: ?\"(.*?)\"").matcher(text);
    String key =
        name.find() ? new String(name.group(1).getBytes(ISO_8859_1), UTF_8) : call.query("name");
    if (call.query("uploadType").equals("resumable")) {
      String id = UUID.randomUUID().toString();
      sessions.put(id, new Session(key, new ByteArrayOutputStream()));
      call.set(
          "Location",
          endpoint() + "/upload/storage/v1/b/bucket/o?uploadType=resumable&upload_id=" + id);
      call.send(200, JSON, "");
      return;
    }
    String boundary =
        "\r\n--" + call.header("Content-Type").replaceFirst(".*boundary=", "").replace("\"", "");
    int start = text.indexOf("\r\n\r\n", text.indexOf(boundary)) + 4;
    call.send(
        200,
        JSON,
        describe(
            key,
            put(key, Arrays.copyOfRange(call.body(), start, text.lastIndexOf(boundary)), false)));
  }

  private void resume(Call call, Session session) throws IOException {
    Matcher range = CONTENT_RANGE.matcher(call.header("Content-Range"));
    ByteArrayOutputStream bytes = session.bytes;
    if (!range.matches()
        || (range.group(1) != null && Long.parseLong(range.group(1)) > bytes.size())) {
      refuse(call, 400, "invalid Content-Range");
      return;
    }
    int known =
        range.group(1) == null
            ? 0
            : Math.min(call.body().length, bytes.size() - Integer.parseInt(range.group(1)));
    bytes.write(call.body(), known, call.body().length - known);
    if (range.group(2).equals("" + bytes.size())) {
      call.send(200, JSON, describe(session.key, put(session.key, bytes.toByteArray(), false)));
      return;
    }
    if (bytes.size() > 0) {
      call.set("Range", "bytes=0-" + (bytes.size() - 1));
    }
    call.send(308, JSON, "");
  }
}
