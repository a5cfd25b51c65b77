package dev.millrace.python;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.InputContext;
import dev.millrace.ShardPolicy;
import dev.millrace.Share;
import dev.millrace.StageStatistics;
import dev.millrace.Statistics;
import dev.millrace.cli.process.HeapTrimmer;
import dev.millrace.cli.process.QuietStart;
import dev.millrace.tensor.Row;
import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/// Runs one loader's pipeline. Python starts it with files that only the two of them hold: a pipe
/// in each direction, and the slots.
public final class Server {
  /// Held here, since the logging system forgets a logger that nobody holds.
  private static final Logger LOG = Logger.getLogger("dev.millrace");

  private final Replies replies;
  private final List<Slot> slots;

  /// Requests are done in order on one thread, so that the main thread always sees at once when
  /// Python has gone.
  private final ExecutorService worker = Executors.newSingleThreadExecutor();

  private @Nullable Pipeline pipeline;
  private @Nullable Dataset<Share<Row>> shares;
  private volatile @Nullable ServedPass pass;

  private Server(Replies replies, List<Slot> slots) {
    this.replies = replies;
    this.slots = slots;
  }

  /// Takes the path of the pipe for replies, and then those of the slots. Requests come on standard
  /// input, and its end ends the process.
  public static void main(String[] args) throws IOException {
    try {
      QuietStart.loadVectorApi();
      HeapTrimmer.startIfAsked();
      var slots = new ArrayList<Slot>();
      for (int i = 1; i < args.length; i++) {
        slots.add(new Slot(i - 1, Path.of(args[i])));
      }
      var server = new Server(new Replies(new FileOutputStream(args[0], true)), slots);
      LOG.setUseParentHandlers(false);
      LOG.addHandler(server.replies.logHandler());
      var requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      System.setIn(InputStream.nullInputStream());
      for (String line; (line = requests.readLine()) != null; ) {
        server.accept(Message.parse(line));
      }
    } catch (IOException | RuntimeException e) {
      System.err.println("millrace: " + e);
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  private void accept(Message request) {
    if (request.text("kind").equals("release")) {
      ServedPass current = pass;
      if (current != null && current.id == request.whole("id")) {
        current.release(request.integer("slot"));
      }
      return;
    }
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
    switch (request.text("kind")) {
      case "open" -> {
        Pipeline opened = Pipeline.of(request.object("options"));
        pipeline = opened;
        shares =
            new InputContext(request.integer("rank"), request.integer("world_size"))
                .share(opened.batches(), ShardPolicy.DATA);
        replies.send(
            "opened",
            id,
            json -> {
              json.writeFieldName("classes");
              json.writeArray(opened.classes().toArray(String[]::new), 0, opened.classes().size());
              json.writeFieldName("flags");
              json.writeArray(opened.flags().toArray(String[]::new), 0, opened.flags().size());
            });
      }
      case "start" -> {
        stop();
        pass =
            new ServedPass(
                requireNonNull(pipeline), requireNonNull(shares), request, slots, replies);
        pass.start();
      }
      case "stop" -> stop();
      case "length" -> {
        long length = requireNonNull(pipeline).length().getAsLong();
        replies.send("length", id, json -> json.writeNumberField("length", length));
      }
      case "statistics" -> sendStatistics(id, requireNonNull(pass).statistics());
      default -> throw new IllegalArgumentException("there is no request " + request.text("kind"));
    }
  }

  private void stop() {
    if (pass != null) {
      pass.close();
    }
  }

  private void sendStatistics(long id, Statistics statistics) {
    replies.send(
        "statistics",
        id,
        json -> {
          json.writeStringField(
              "bottleneck", statistics.bottleneck().map(StageStatistics::name).orElse(null));
          json.writeStringField("diagnosis", statistics.diagnosis());
          json.writeNumberField("wait", statistics.consumerWait());
          json.writeFieldName("stages");
          json.writeArray(
              statistics.stages().stream().map(StageStatistics::toString).toArray(String[]::new),
              0,
              statistics.stages().size());
        });
  }
}
