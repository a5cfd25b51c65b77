import org.jspecify.annotations.NullMarked;

/// Datasets, tensors, storage, TFRecord, CSV and text files.
@NullMarked
module dev.millrace.core {
  requires transitive org.jspecify;
  requires ch.randelshofer.fastdoubleparser;
  requires static jdk.jfr;
  requires static jdk.management;

  exports dev.millrace;
  exports dev.millrace.csv;
  exports dev.millrace.error;
  exports dev.millrace.storage;
  exports dev.millrace.tensor;
  exports dev.millrace.text;
  exports dev.millrace.tfrecord;
  exports dev.millrace.bytes to
      dev.millrace.cli,
      dev.millrace.train;
  exports dev.millrace.streams to
      dev.millrace.gcs,
      dev.millrace.s3;
  exports dev.millrace.stored to
      dev.millrace.train;
  exports dev.millrace.columns to
      dev.millrace.image,
      dev.millrace.train;
  exports dev.millrace.engine to
      dev.millrace.image,
      dev.millrace.train;
  exports dev.millrace.operator to
      dev.millrace.image;
  exports dev.millrace.spelling to
      dev.millrace.cli,
      dev.millrace.image;
  exports dev.millrace.bridge to
      dev.millrace.image,
      dev.millrace.train;
  exports dev.millrace.lock to
      dev.millrace.cli,
      dev.millrace.train;
  exports dev.millrace.paths to
      dev.millrace.cli,
      dev.millrace.image,
      dev.millrace.train;
  exports dev.millrace.release to
      dev.millrace.cli,
      dev.millrace.image;
  exports dev.millrace.remote to
      dev.millrace.gcs,
      dev.millrace.s3;

  uses dev.millrace.storage.StorageProvider;
}
