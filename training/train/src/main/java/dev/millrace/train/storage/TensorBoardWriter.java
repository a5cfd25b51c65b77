package dev.millrace.train.storage;

import dev.millrace.storage.DataFile;
import dev.millrace.tfrecord.Compression;
import dev.millrace.tfrecord.TfRecordWriter;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.state.EpochProgress;
import dev.millrace.train.state.EpochResult;
import dev.millrace.train.state.ScoreSums;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.tensorflow.proto.Event;
import org.tensorflow.proto.Summary;

/// Writes each epoch's scores as TensorBoard's event files, with Keras' folders and tags.
///
/// Files appear whole and are never added to, so that they work in a bucket. TensorBoard reads a
/// folder's files in the order of their names.
public final class TensorBoardWriter {
  private static final long FLUSH_NANOS = TimeUnit.SECONDS.toNanos(30);

  private final DataFile folder;
  private final Map<String, List<Event>> unwritten = new TreeMap<>();
  private long flushedAt = System.nanoTime();

  public TensorBoardWriter(DataFile folder) {
    this.folder = folder;
  }

  public void add(EpochResult epoch) {
    EpochProgress training = epoch.training();
    add("train", training, training.score());
    add("train", training, "epoch_input_wait", training.inputWait());
    if (epoch.validation() != null) {
      add("validation", training, epoch.validation());
    }
    if (System.nanoTime() - flushedAt > FLUSH_NANOS) {
      flush();
    }
  }

  private void add(String part, EpochProgress at, ScoreSums score) {
    add(part, at, "epoch_loss", score.loss());
    score.metrics().forEach((name, value) -> add(part, at, "epoch_" + name, value));
  }

  private void add(String part, EpochProgress at, String tag, double value) {
    unwritten
        .computeIfAbsent(part, _ -> new ArrayList<>())
        .add(
            now()
                .setStep(at.epoch() - 1)
                .setSummary(
                    Summary.newBuilder()
                        .addValue(
                            Summary.Value.newBuilder().setTag(tag).setSimpleValue((float) value)))
                .build());
  }

  private static Event.Builder now() {
    return Event.newBuilder().setWallTime(System.currentTimeMillis() / 1000.0);
  }

  public void flush() {
    Instant time = Instant.now();
    unwritten.forEach((part, events) -> {
      String name =
          String.format(
              Locale.ROOT,
              "%s/events.out.tfevents.%d.millrace.%09d",
              part,
              time.getEpochSecond(),
              time.getNano());
      try (TfRecordWriter writer = TfRecords.writer(folder.resolve(name), Compression.NONE)) {
        writer.write(now().setFileVersion("brain.Event:2").build().toByteArray());
        events.forEach(event -> writer.write(event.toByteArray()));
        writer.commit();
      }
    });
    unwritten.clear();
    flushedAt = System.nanoTime();
  }
}
