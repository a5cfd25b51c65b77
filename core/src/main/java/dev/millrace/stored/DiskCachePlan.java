package dev.millrace.stored;

import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;
import dev.millrace.storage.DataFile;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// `cache` on disk. Replayed from its start.
///
/// The file is named after the fingerprint, and appears by a rename when it is complete. So there
/// is no lock to leave behind, and two processes at worst both do the work.
public record DiskCachePlan<T>(Plan<T> input, DataFile folder, @Nullable String version)
    implements UnaryPlan<T, T> {
  public DiskCachePlan {
    Optional<Plan<?>> opaque =
        input.stages().filter(stage -> stage.identity().isEmpty()).findFirst();
    if (version == null && opaque.isPresent()) {
      throw new IllegalArgumentException(
          "a disk cache cannot tell when your code in '"
              + opaque.get().describe()
              + "' changes; call cache(folder, version), and change the version when the code does");
    }
  }

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new DiskCachePlan<>(other, folder, version);
  }

  @Override
  public String describe() {
    return "cache(" + version + ")";
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    DataFile file =
        folder.resolve(
            "cache-"
                + Fingerprint.of(input, context.settings().seed() + " " + version)
                + ".millrace");
    Plan<T> plan =
        file.isFile()
            ? new LoadPlan<>(file, Object.class, "; delete this cache file, and it is made again")
            : new SavePlan<>(input, file);
    return plan.open(context, from);
  }
}
