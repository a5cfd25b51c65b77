package dev.millrace.python;

import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.InputContext;
import dev.millrace.ShardPolicy;
import dev.millrace.Statistics;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.stored.FileIdentity;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/// One loader's pipeline, and the passes over it. One thread uses it, but for [#taken].
final class Session {
  private final Pipeline pipeline;
  private final StringForms strings;
  private final Map<String, Number> pads;
  private final FileIdentity files;
  private final Ring ring;
  private final Replies replies;
  private final Executor worker;

  /// The same rows in other forms, by the part of a request that asks for them.
  private final Map<Message, Pipeline> variants = new HashMap<>();

  private volatile @Nullable ServedPass pass;
  private long lastEpoch = -1;

  /// The pass that is likely to come next, and the request that would start it.
  private @Nullable ServedPass early;

  private Map<String, Object> expected = Map.of();

  /// Opens the pipeline.
  ///
  /// @param worker runs tasks on the thread that uses the session
  Session(Message request, Ring ring, Replies replies, Executor worker) {
    this.pipeline = Pipeline.of(request.object("options"));
    this.strings = new StringForms(pipeline, request.object("widths").map(Message::integer));
    this.pads = request.object("pads").map(Session::fillOf);
    this.files = FileIdentity.of(Datasets.plan(pipeline.batches(ruleOf(request))));
    this.ring = ring;
    this.replies = replies;
    this.worker = worker;
  }

  /// A float comes as text, since JSON has no NaN.
  private static Number fillOf(Message pads, String column) {
    return pads.fields().get(column) instanceof Number whole
        ? whole
        : (Number) Double.parseDouble(pads.text(column));
  }

  static SplitRule ruleOf(Message request) {
    return request.has("split_rule")
        ? request.constant("split_rule", SplitRule.class)
        : SplitRule.PATHS_OF_SINGLE_RECORDS;
  }

  Pipeline pipeline() {
    return pipeline;
  }

  FileIdentity files() {
    return files;
  }

  Statistics statistics() {
    return requireNonNull(pass).statistics();
  }

  void taken(long request) {
    ServedPass current = pass;
    if (current != null) {
      current.taken(request);
    }
  }

  void start(long id, Message request) {
    stop();
    var asked = new HashMap<>(request.fields());
    asked.remove("id");
    long epoch = request.whole("epoch");
    asked.put("epoch", epoch);
    ServedPass begun = asked.equals(expected) ? early : null;
    if (begun == null && early != null) {
      early.close();
    }
    early = null;
    // A loader of held-out rows may be given the same epoch each time.
    long stride =
        epoch == lastEpoch && !request.has("checkpoint") && request.whole("skip") == 0 ? 0 : 1;
    lastEpoch = epoch;
    ServedPass current = begun != null ? begun : begin(request);
    expected = following(asked, epoch + stride);
    pass = current;
    replies.send(
        "started",
        id,
        json -> {
          json.writeBooleanField("restarted", current.isRestarted());
          json.writeStringField("files", files.versions().toText());
        });
    current.adopt(id);
    var _ = current.inputEnd().thenRunAsync(() -> beginNext(current), worker);
  }

  private static Map<String, Object> following(Map<String, Object> request, long epoch) {
    var next = new HashMap<>(request);
    next.keySet().removeAll(Set.of("checkpoint", "files"));
    next.putAll(Map.of("epoch", epoch, "step", 0, "skip", 0, "earlier_planner", false));
    return next;
  }

  /// Begins the next epoch while Python still takes the last batches of this one. A pipeline of the
  /// user's own may do things that must not be done twice.
  @SuppressWarnings("ReferenceEquality") // A pass is itself.
  private void beginNext(ServedPass ending) {
    if (pass == ending && early == null && pipeline.hasNoEffects()) {
      early = begin(new Message(expected));
    }
  }

  private ServedPass begin(Message request) {
    ServedPass begun = open(request);
    begun.start();
    return begun;
  }

  private ServedPass open(Message request) {
    Message form = request.object("form");
    Pipeline actual = variants.computeIfAbsent(form, pipeline::inForm);
    boolean exact = form.is("exact");
    Dataset<Batch<Row>> batches = actual.batches(ruleOf(request));
    var place = new InputContext(request.integer("rank"), request.integer("world_size"));
    var loan = new Loan(ring);
    var writer =
        new GroupWriter(
            new BatchWriter(exact ? null : strings, pads),
            loan,
            () -> ShareColumns.example(batches, actual.schema()),
            form.is("origins"));
    var inputEnd = new CompletableFuture<Boolean>();
    Dataset<Group> groups =
        Datasets.then(
            place.share(exact ? batches : pipeline.batches(ruleOf(request)), ShardPolicy.DATA),
            declared ->
                new HandOverPlan(
                    declared,
                    Datasets.plan(place.share(batches, ShardPolicy.DATA)),
                    writer,
                    actual.endsInBatchesFor(place.workers()),
                    request.has("checkpoint") ? 0 : request.whole("skip"),
                    () -> inputEnd.complete(true)));
    return new ServedPass(
        actual, new StoredPlace(actual, groups, files, request), loan, replies, inputEnd);
  }

  /// Sends the batches at a place, or none if the epoch ends there. It leaves the pass alone.
  void peek(long id, Message request) {
    try (ServedPass look = open(request)) {
      look.sendFirst(id);
    }
  }

  void stop() {
    ServedPass current = pass;
    if (current != null) {
      current.close();
    }
  }
}
