package dev.millrace.testing;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.Set;

/// The reading half of S3's protocol, for the faults that a real server does not make on demand.
public final class FakeS3 extends FakeServer {
  /// The error code with which every request is refused, or empty.
  public volatile String refusal = "";

  @Override
  protected void refuse(Call call, int status, String reason) throws IOException {
    call.send(
        status,
        "application/xml",
        "<Error><Code>%s</Code><Message>%s</Message></Error>"
            .formatted(reason, call.header("Authorization")));
  }

  @Override
  protected void answer(Call call) throws IOException {
    String[] path = call.exchange.getRequestURI().getPath().split("/", 3);
    Stored object = path.length < 3 ? null : objects.get(path[2]);
    if (!refusal.isEmpty()) {
      refuse(call, refusal.equals("ExpiredToken") ? 400 : 403, refusal);
    } else if (!path[1].equals(BUCKET)) {
      refuse(call, 404, "NoSuchBucket");
    } else if (!call.query("list-type").isEmpty()) {
      Page page = page(call.query("prefix"), call.query("continuation-token"));
      call.send(
          200,
          "application/xml",
          page.objects().entrySet().stream()
              .map(each ->
                  "<Contents><Key>%s</Key><Size>%d</Size><ETag>\"%d\"</ETag></Contents>"
                      .formatted(
                          each.getKey(),
                          each.getValue().bytes().limit(),
                          each.getValue().generation()))
              .collect(
                  joining(
                      "",
                      "<ListBucketResult>",
                      page.next()
                              .map(token ->
                                  "<NextContinuationToken>" + token + "</NextContinuationToken>")
                              .orElse("")
                          + "</ListBucketResult>")));
    } else if (object == null) {
      refuse(call, 404, "NoSuchKey");
    } else if (!Set.of("", "\"" + object.generation() + "\"").contains(call.header("If-Match"))) {
      refuse(call, 412, "PreconditionFailed");
    } else {
      call.set("ETag", "\"" + object.generation() + "\"");
      call.set("Content-Length", "" + object.bytes().limit());
      call.sendObject(object.bytes(), true);
    }
  }
}
