package dev.millrace.python;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.spelling.Reasons;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.logging.Handler;
import java.util.logging.LogRecord;

/// Sends JSON lines to Python, from any thread.
final class Replies {
  /// Writes the fields of a reply.
  interface Body {
    void write(JsonGenerator json) throws IOException;
  }

  private final OutputStream pipe;

  /// Python may leave the pipe full for as long as it likes, and no other thread waits for that.
  private final Executor sender = Executors.newSingleThreadExecutor();

  Replies(OutputStream pipe) {
    this.pipe = pipe;
  }

  /// Sends a reply to the request with the number `to`.
  void send(String kind, long to, Body body) {
    var line = new ByteArrayOutputStream();
    try {
      try (JsonGenerator json = Message.JSON.createGenerator(line)) {
        json.writeStartObject();
        json.writeStringField("kind", kind);
        json.writeNumberField("to", to);
        body.write(json);
        json.writeEndObject();
      }
      line.write('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    sender.execute(() -> write(line));
  }

  private void write(ByteArrayOutputStream line) {
    try {
      line.writeTo(pipe);
    } catch (IOException _) {
      // Python has gone, as the main thread will see.
    }
  }

  void fail(long to, Throwable failure) {
    send(
        "error",
        to,
        json -> {
          boolean known =
              failure instanceof DataException || failure instanceof IllegalArgumentException;
          json.writeStringField(
              "type", failure instanceof DataException ? "data" : known ? "value" : "engine");
          json.writeStringField(
              "message",
              known
                  ? Reasons.withoutClassNames(String.valueOf(failure.getMessage()))
                  : failure instanceof OutOfMemoryError
                      ? "out of memory; raise the heap, as with jvm_options=[\"-Xmx8g\"]"
                      : Reasons.of(failure));
          if (failure instanceof DataException data && data.origin().isPresent()) {
            Origin origin = data.origin().get();
            json.writeStringField("file", origin.file().orElse(null));
            json.writeObjectField(
                "record", origin.record().isPresent() ? origin.record().getAsLong() : null);
            json.writeObjectField(
                "line", origin.line().isPresent() ? origin.line().getAsLong() : null);
          }
        });
  }

  /// Returns the handler that passes the library's warnings on to Python's logging.
  Handler logHandler() {
    return new Handler() {
      @Override
      public void publish(LogRecord record) {
        send("log", 0, json -> json.writeStringField("message", record.getMessage()));
      }

      @Override
      public void flush() {}

      @Override
      public void close() {}
    };
  }
}
