import org.jspecify.annotations.NullMarked;

/// Files as epochs of batches, of which each rank reads only its share.
@NullMarked
module dev.millrace.loader {
  requires transitive dev.millrace.core;
  requires transitive dev.millrace.image;

  exports dev.millrace.loader;
  exports dev.millrace.loader.columns to
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.python;
  exports dev.millrace.loader.counts to
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.python;
  exports dev.millrace.loader.mix to
      dev.millrace.python;
  exports dev.millrace.loader.plan to
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.python;
}
