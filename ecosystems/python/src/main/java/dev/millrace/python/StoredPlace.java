package dev.millrace.python;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Settings;
import dev.millrace.error.DataException;
import dev.millrace.stored.FileHashes;
import dev.millrace.stored.FileIdentity;
import dev.millrace.stored.PositionMigration;
import dev.millrace.stored.Signature;
import dev.millrace.stored.StoredPosition;
import java.util.Base64;

/// Opens a pass at the place that a loader's state names.
///
/// The state keeps the hashes of the files beside its checkpoint, and not in it. They may need the
/// files to be read, which is done only for a state that the user asks for, and not for each
/// checkpoint that goes to Python.
final class StoredPlace {
  final DatasetIterator<Group> pass;

  /// Whether the state's order is gone, so that its epoch starts again.
  final boolean restarted;

  StoredPlace(Pipeline pipeline, Dataset<Group> shares, FileIdentity files, Message start) {
    pass = shares.iterator(start.whole("epoch"));
    try {
      StoredPosition saved =
          start.has("checkpoint")
              ? StoredPosition.fromBytes(Base64.getDecoder().decode(start.text("checkpoint")))
              : null;
      if (start.has("files")) {
        files.difference(FileHashes.fromText(start.text("files"))).ifPresent(StoredPlace::refuse);
      }
      if (saved == null) {
        if (pipeline.opensAtSteps() && start.whole("skip") > 0) {
          pass.restore(InputCheckpoint.fromBytes(atStep(start.whole("skip")).toBytes()));
        }
        restarted = false;
        return;
      }
      StoredPosition place = saved.withPosition(saved.position().plus(start.whole("skip")));
      if (pipeline.packsInStoredOrder()
          && Signature.of(Datasets.plan(shares), Settings.DEFAULT).isSuperseded(saved)
          && (saved.age() == StoredPosition.Age.PRESENT
              || files.difference(saved.files()).isEmpty())) {
        place = atStep(start.whole("step"));
      }
      if (place.age() != StoredPosition.Age.PRESENT) {
        requireFilesOfVersion1(pipeline, files, place.files());
      } else {
        place = place.withFiles(files.versions());
        if (start.is("earlier_planner")
            && pipeline instanceof LoadedPipeline
            && !pipeline.opensAtSteps()) {
          place = migrated(place, shares);
        }
      }
      pass.restore(InputCheckpoint.fromBytes(place.toBytes()));
      boolean wasAtStart = saved.isAtStart() && start.whole("skip") == 0;
      restarted = !wasAtStart && Datasets.contentOf(pass.checkpoint()).isAtStart();
    } catch (RuntimeException e) {
      pass.close();
      throw e;
    }
  }

  private StoredPosition atStep(long step) {
    return Datasets.contentOf(pass.checkpoint()).withPosition(Position.START.plus(step));
  }

  private static void refuse(String difference) {
    throw new DataException("the state is " + difference);
  }

  private static void requireFilesOfVersion1(
      Pipeline pipeline, FileIdentity files, FileHashes hashes) {
    files
        .difference(hashes)
        .filter(
            _ -> !PositionMigration.isOfFewerImages(files, hashes) && !pipeline.choosesAmongFiles())
        .ifPresent(StoredPlace::refuse);
  }

  /// Returns a place among the stages that the same options now give. As for version 1, it goes
  /// back to the start of its epoch unless they keep the order.
  private static StoredPosition migrated(StoredPosition saved, Dataset<Group> shares) {
    var present =
        Signature.of(
            Datasets.plan(shares), Settings.DEFAULT.withSeed(saved.seed()).withOwnerCheckingData());
    var earlier =
        new StoredPosition(
            StoredPosition.Age.VERSION_1,
            saved.epoch(),
            saved.seed(),
            saved.stages(),
            saved.files(),
            saved::files,
            saved.position(),
            saved.splitRule());
    return present.at(saved.epoch(), present.fit(earlier).position(), saved.splitRule());
  }
}
