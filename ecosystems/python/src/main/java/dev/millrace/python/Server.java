package dev.millrace.python;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.StageStatistics;
import dev.millrace.Statistics;
import dev.millrace.error.spelling.Reasons;
import dev.millrace.format.index.IndexFolder;
import dev.millrace.jvm.JvmSetup;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.mix.Timetable;
import dev.millrace.stored.FileHashes;
import dev.millrace.stored.FileIdentity;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/// Runs one loader's pipeline. Python starts it with files that only the two of them hold: three
/// pipes, and the shared memory.
public final class Server {
  /// Held here, since the logging system forgets a logger that nobody holds.
  private static final Logger LOG = Logger.getLogger("dev.millrace");

  private final Replies replies;
  private final Ring ring;

  /// Requests are done in order on one thread, so that the main thread always sees at once when
  /// Python has gone.
  private final ExecutorService worker = Executors.newSingleThreadExecutor();

  private volatile @Nullable Session session;

  private Server(Replies replies, Ring ring) {
    this.replies = replies;
    this.ring = ring;
  }

  /// Takes the paths of the pipe for replies, of the pipe for notices, and of the shared memory.
  /// Requests come on standard input, and its end ends the process.
  public static void main(String[] args) throws IOException {
    try {
      JvmSetup.prepare();
      JvmSetup.keepHeapLevel();
      var server =
          new Server(new Replies(new FileOutputStream(args[0], true)), new Ring(Path.of(args[2])));
      LOG.setUseParentHandlers(false);
      LOG.addHandler(server.replies.logHandler());
      var notices = new DataInputStream(new BufferedInputStream(new FileInputStream(args[1])));
      Thread.ofPlatform().daemon().name("millrace-notices").start(() -> server.follow(notices));
      var requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      System.setIn(InputStream.nullInputStream());
      for (String line; (line = requests.readLine()) != null; ) {
        server.accept(Message.parse(line));
      }
    } catch (IOException | RuntimeException e) {
      System.err.println("millrace: " + Reasons.of(e));
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  /// A notice is the number of a segment that is free again, or the negative number of a request
  /// whose oldest group Python has taken. Any of Python's threads may send one, even while it sends
  /// a request, so they have a pipe of their own.
  private void follow(DataInputStream notices) {
    try {
      while (true) {
        long notice = notices.readLong();
        if (notice >= 0) {
          ring.free((int) notice);
        } else {
          requireNonNull(session).taken(-notice);
        }
      }
    } catch (IOException _) {
      // Python has gone, as the main thread will see.
    }
  }

  private void accept(Message request) {
    worker.execute(() -> {
      try {
        answer(request);
      } catch (Throwable e) {
        replies.fail(request.whole("id"), e);
      }
    });
  }

  private void answer(Message request) {
    long id = request.whole("id");
    if (request.text("kind").equals("open")) {
      open(id, request);
      return;
    }
    Session opened = requireNonNull(session);
    switch (request.text("kind")) {
      case "start" -> opened.start(request);
      case "peek" -> opened.peek(request);
      case "stop" -> opened.stop();
      case "length" -> sendLength(id, request, opened.pipeline());
      case "progress" -> sendProgress(id, request, opened.pipeline());
      case "files" -> sendFiles(id, FileHashes.fromText(request.text("files")), opened.files());
      case "statistics" -> sendStatistics(id, opened.statistics());
      default -> throw new IllegalArgumentException("there is no request " + request.text("kind"));
    }
  }

  private void open(long id, Message request) {
    var opened = new Session(request, ring, replies, worker);
    session = opened;
    Pipeline pipeline = opened.pipeline();
    replies.send(
        "opened",
        id,
        json -> {
          writeTexts("classes", pipeline.classes(), json);
          writeTexts("sources", pipeline.sourceHashes(), json);
          json.writeStringField("image", pipeline.imageColumn().orElse(null));
          writeTexts("tables", List.copyOf(pipeline.versions().keySet()), json);
          writeTexts("versions", List.copyOf(pipeline.versions().values()), json);
          json.writeBooleanField("members", pipeline.hasMembers());
          json.writeBooleanField("lines", pipeline.countsLines());
          json.writeStringField("files", opened.files().versions().toText());
          json.writeStringField("cache", IndexFolder.local().path());
          json.writeFieldName("fields");
          Fields.describe(pipeline.schema().fields(), pipeline, json);
        });
  }

  private static void writeTexts(String name, List<String> texts, JsonGenerator json)
      throws IOException {
    json.writeFieldName(name);
    json.writeArray(texts.toArray(String[]::new), 0, texts.size());
  }

  private static Ranks ranksOf(Message request) {
    return new Ranks(request.integer("rank"), request.integer("world_size"), null, () -> {});
  }

  private void sendLength(long id, Message request, Pipeline pipeline) {
    long length = pipeline.length(Session.ruleOf(request), ranksOf(request));
    replies.send("length", id, json -> json.writeNumberField("length", length));
  }

  private void sendProgress(long id, Message request, Pipeline pipeline) {
    List<Timetable.Progress> sources =
        pipeline.progress(
            request.whole("epoch"),
            request.whole("step"),
            Session.ruleOf(request),
            ranksOf(request));
    replies.send(
        "progress",
        id,
        json -> {
          json.writeArrayFieldStart("sources");
          for (Timetable.Progress source : sources) {
            json.writeArray(new double[] {source.share(), source.passes()}, 0, 2);
          }
          json.writeEndArray();
        });
  }

  /// The files may have changed since an earlier process gave the pass that is asked about.
  private void sendFiles(long id, FileHashes asked, FileIdentity present) {
    String text = (asked.equals(present.versions()) ? present.complete() : asked).toText();
    replies.send("files", id, json -> json.writeStringField("files", text));
  }

  private void sendStatistics(long id, Statistics statistics) {
    replies.send(
        "statistics",
        id,
        json -> {
          json.writeStringField(
              "bottleneck", statistics.bottleneck().map(StageStatistics::name).orElse(null));
          json.writeStringField("diagnosis", statistics.diagnosis());
          writeTexts(
              "stages", statistics.stages().stream().map(StageStatistics::toString).toList(), json);
        });
  }
}
