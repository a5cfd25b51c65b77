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
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/// One loader's pipeline, and the passes over it. One thread uses it, but for [#taken].
final class Session {
  private final Pipeline pipeline;
  private final StringForms strings;
  private final Map<String, Number> pads;
  private final boolean addsOrigins;
  private final FileIdentity files;
  private final Ring ring;
  private final Replies replies;
  private final Executor worker;

  /// The same rows in other forms, by the part of a request that asks for them.
  private final Map<Message, Pipeline> variants = new HashMap<>();

  private @Nullable ServedPass pass;

  /// The pass that Python expects to ask for next, if it has been begun.
  private @Nullable ServedPass early;

  /// Both of those, by their requests.
  private final Map<Long, ServedPass> open = new ConcurrentHashMap<>();

  /// Opens the pipeline.
  ///
  /// @param worker runs tasks on the thread that uses the session
  Session(Message request, Ring ring, Replies replies, Executor worker) {
    this.pipeline = Pipeline.of(request.object("options"));
    this.strings = new StringForms(pipeline, request.object("widths").map(Message::integer));
    this.pads = request.object("pads").map(Session::fillOf);
    this.files = FileIdentity.of(Datasets.plan(pipeline.batches(ruleOf(request))));
    this.addsOrigins = request.object("options").is("origins");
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
    ServedPass taken = open.get(request);
    if (taken != null) {
      taken.taken();
    }
  }

  /// Starts a pass, unless it has been begun early. The request holds the one that is likely to
  /// follow.
  void start(Message request) {
    stop();
    ServedPass begun = early;
    early = null;
    if (begun != null && begun.id != request.whole("id")) {
      close(begun);
      begun = null;
    }
    ServedPass current = begun != null ? begun : begin(request);
    pass = current;
    // A pipeline of the user's own may do things that must not be done in vain.
    if (request.has("next") && pipeline.hasNoEffects()) {
      var _ =
          current.nearEnd().thenRunAsync(() -> beginNext(current, request.object("next")), worker);
    }
  }

  /// Begins the next epoch while Python still takes the last batches of this one.
  private void beginNext(ServedPass ending, Message request) {
    if (pass != null && pass.id == ending.id) {
      early = begin(request);
    }
  }

  private ServedPass begin(Message request) {
    ServedPass begun = prepare(request);
    open.put(begun.id, begun);
    replies.send(
        "started",
        begun.id,
        json -> {
          json.writeBooleanField("restarted", begun.isRestarted());
          json.writeStringField("files", files.versions().toText());
        });
    begun.start();
    return begun;
  }

  private ServedPass prepare(Message request) {
    Message form = request.object("form");
    Pipeline actual = variants.computeIfAbsent(form, pipeline::inForm);
    boolean exact = form.is("exact");
    Dataset<Batch<Row>> batches = actual.batches(ruleOf(request));
    var place = new InputContext(request.integer("rank"), request.integer("world_size"));
    var loan = new Loan(ring);
    var writer =
        new GroupWriter(
            new BatchWriter(
                exact,
                exact || form.is("rows") ? null : strings,
                form.is("rows") ? Map.of() : pads),
            loan,
            () -> ShareColumns.example(batches, actual.schema()),
            form.is("keys")
                ? ShareColumns.Extras.FOR_FUNCTIONS
                : form.is("origins") || addsOrigins
                    ? ShareColumns.Extras.ORIGINS
                    : ShareColumns.Extras.NONE);

    Dataset<Group> groups =
        Datasets.then(
            place.share(exact ? batches : pipeline.batches(ruleOf(request)), ShardPolicy.DATA),
            declared ->
                new HandOverPlan(
                    declared,
                    Datasets.plan(place.share(batches, ShardPolicy.DATA)),
                    writer,
                    actual.endsInBatchesFor(place.workers()),
                    request.has("checkpoint") || actual.opensAtSteps()
                        ? 0
                        : request.whole("skip")));
    return new ServedPass(
        request.whole("id"),
        actual,
        new StoredPlace(actual, groups, files, request),
        loan,
        replies);
  }

  /// Sends the batches at a place, or none if the epoch ends there. It leaves the pass alone.
  void peek(Message request) {
    try (ServedPass look = prepare(request)) {
      look.sendFirst();
    }
  }

  void stop() {
    if (pass != null) {
      close(pass);
    }
  }

  private void close(ServedPass ended) {
    open.remove(ended.id);
    ended.close();
  }
}
