package dev.millrace.engine.stage;

import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/// One stage's totals so far, for Java Flight Recorder.
@Name("dev.millrace.Stage")
@Label("Pipeline Stage")
@Category("Millrace")
@StackTrace(false)
public final class StageEvent extends Event {
  @Label("Stage")
  String stage = "";

  @Label("Elements")
  long elements;

  @Label("Elapsed")
  @Timespan
  long elapsed;

  @Label("Busy")
  @Timespan
  long busy;

  @Label("Waiting")
  @Timespan
  long waiting;

  @Label("Most Buffered")
  @DataAmount
  long mostBuffered;

  @Label("Parallelism")
  int parallelism;

  /// Keeps the event's class from being loaded until something records.
  public static final class Recorder {
    private static final boolean PRESENT = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    private Recorder() {}

    public static void record(StageState root, long elapsed) {
      if (PRESENT && FlightRecorder.isInitialized()) {
        root.upstream().forEach(stage -> StageEvent.emit(stage, elapsed));
      }
    }
  }

  private static void emit(StageState stage, long elapsed) {
    var event = new StageEvent();
    event.stage = stage.name();
    event.elements = stage.elements();
    event.elapsed = elapsed;
    event.busy = stage.busyNanos();
    event.waiting = stage.waitNanos();
    event.mostBuffered = stage.mostBuffered();
    event.parallelism = stage.parallelism();
    event.commit();
  }
}
