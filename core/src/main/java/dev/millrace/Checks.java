package dev.millrace;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.plan.StageName;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Checks the arguments of [Dataset]'s methods, and finds who called them.
final class Checks {
  private Checks() {}

  static void atLeast(long least, long value, String what) {
    if (value < least) {
      throw new IllegalArgumentException(what + " must be " + least + " or more, but is " + value);
    }
  }

  /// Returns `shares`, which must be one for each of `count` things, and have a positive sum.
  static List<Double> shares(double[] shares, int count, String what) {
    List<Double> list = Arrays.stream(shares).boxed().toList();
    if (shares.length != count
        || !Arrays.stream(shares).allMatch(share -> share >= 0 && Double.isFinite(share))
        || Arrays.stream(shares).sum() == 0) {
      throw new IllegalArgumentException(
          what + " must be " + count + " numbers, none negative and not all 0, but are " + list);
    }
    return list;
  }

  /// Names a stage after the line that added it, since its lambda has no name: `map at
  /// Job.java:42`.
  static StageName here(String operator, Object function) {
    requireNonNull(function, () -> "the function of " + operator + " is null");
    return StackWalker.getInstance()
        .walk(frames ->
            frames
                .dropWhile(frame ->
                    frame.getClassName().equals(Checks.class.getName())
                        || frame.getClassName().equals(Dataset.class.getName()))
                .findFirst()
                .map(frame -> named(operator, frame.getFileName(), frame.getLineNumber()))
                .orElse(StageName.of(operator)));
  }

  /// The identifier leaves the place out, since it changes with every edit. Release 0.1.0 kept a
  /// place that had no line number, or a space in its file's name, so those stay in.
  private static StageName named(String operator, @Nullable String file, int line) {
    String place = file + ":" + line;
    boolean keptInId = line < 0 || place.contains(" ");
    return new StageName(
        keptInId ? operator + " at " + place : operator, operator + " at " + place);
  }

  static void fraction(double value) {
    if (!(value >= 0 && value <= 1)) {
      throw new IllegalArgumentException("the fraction must be from 0 to 1, but is " + value);
    }
  }
}
