import org.jspecify.annotations.NullMarked;

/// Datasets, tensors, storage, TFRecord, CSV and text files.
@NullMarked
module dev.millrace.core {
  requires transitive org.jspecify;
  requires ch.randelshofer.fastdoubleparser;
  requires static jdk.jfr;
  requires static jdk.management;

  exports dev.millrace;
  exports dev.millrace.codec;
  exports dev.millrace.csv;
  exports dev.millrace.error;
  exports dev.millrace.format;
  exports dev.millrace.storage;
  exports dev.millrace.tensor;
  exports dev.millrace.text;
  exports dev.millrace.tfrecord;
  exports dev.millrace.codec.bytes to
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.codecs,
      dev.millrace.image,
      dev.millrace.json,
      dev.millrace.loader,
      dev.millrace.parquet,
      dev.millrace.tokenizer,
      dev.millrace.train,
      dev.millrace.webdataset;
  exports dev.millrace.engine.async to
      dev.millrace.loader;
  exports dev.millrace.engine.audit to
      dev.millrace.loader;
  exports dev.millrace.engine.bridge to
      dev.millrace.auto,
      dev.millrace.image,
      dev.millrace.loader,
      dev.millrace.train;
  exports dev.millrace.engine.chunk to
      dev.millrace.auto,
      dev.millrace.loader;
  exports dev.millrace.engine.group to
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.loader,
      dev.millrace.train;
  exports dev.millrace.engine.memory to
      dev.millrace.loader;
  exports dev.millrace.engine.plan to
      dev.millrace.auto,
      dev.millrace.image,
      dev.millrace.loader,
      dev.millrace.train;
  exports dev.millrace.engine.random to
      dev.millrace.auto,
      dev.millrace.image,
      dev.millrace.loader,
      dev.millrace.train;
  exports dev.millrace.engine.select to
      dev.millrace.loader;
  exports dev.millrace.engine.stage to
      dev.millrace.loader;
  exports dev.millrace.engine.threads to
      dev.millrace.auto,
      dev.millrace.image,
      dev.millrace.loader,
      dev.millrace.train;
  exports dev.millrace.engine.traits to
      dev.millrace.loader;
  exports dev.millrace.engine.tuning to
      dev.millrace.loader;
  exports dev.millrace.error.spelling to
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.image,
      dev.millrace.train;
  exports dev.millrace.format.convert to
      dev.millrace.cli;
  exports dev.millrace.format.files to
      dev.millrace.cli,
      dev.millrace.delta,
      dev.millrace.iceberg,
      dev.millrace.json,
      dev.millrace.webdataset;
  exports dev.millrace.format.index to
      dev.millrace.arrow,
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.huggingface,
      dev.millrace.json,
      dev.millrace.loader,
      dev.millrace.webdataset;
  exports dev.millrace.format.records to
      dev.millrace.cli,
      dev.millrace.json,
      dev.millrace.train,
      dev.millrace.webdataset;
  exports dev.millrace.format.table to
      dev.millrace.arrow,
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.iceberg,
      dev.millrace.image,
      dev.millrace.json,
      dev.millrace.loader,
      dev.millrace.parquet,
      dev.millrace.webdataset;
  exports dev.millrace.format.tfrecord to
      dev.millrace.auto,
      dev.millrace.cli;
  exports dev.millrace.jvm to
      dev.millrace.cli;
  exports dev.millrace.operator to
      dev.millrace.auto,
      dev.millrace.image,
      dev.millrace.loader,
      dev.millrace.tokenizer;
  exports dev.millrace.operator.split to
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.loader;
  exports dev.millrace.storage.lock to
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.train;
  exports dev.millrace.storage.paths to
      dev.millrace.arrow,
      dev.millrace.auto,
      dev.millrace.cli,
      dev.millrace.delta,
      dev.millrace.iceberg,
      dev.millrace.image,
      dev.millrace.loader,
      dev.millrace.parquet,
      dev.millrace.train,
      dev.millrace.webdataset;
  exports dev.millrace.storage.remote to
      dev.millrace.gcs,
      dev.millrace.huggingface,
      dev.millrace.s3;
  exports dev.millrace.storage.streams to
      dev.millrace.codecs,
      dev.millrace.delta,
      dev.millrace.gcs,
      dev.millrace.hadoop,
      dev.millrace.iceberg,
      dev.millrace.s3,
      dev.millrace.train;
  exports dev.millrace.stored to
      dev.millrace.auto,
      dev.millrace.image,
      dev.millrace.loader,
      dev.millrace.train;
  exports dev.millrace.tensor.columns to
      dev.millrace.arrow,
      dev.millrace.auto,
      dev.millrace.delta,
      dev.millrace.iceberg,
      dev.millrace.json,
      dev.millrace.loader,
      dev.millrace.parquet,
      dev.millrace.train,
      dev.millrace.webdataset;

  uses dev.millrace.codec.Codec;
  uses dev.millrace.format.Format;
  uses dev.millrace.storage.StorageProvider;

  provides dev.millrace.format.Format with
      dev.millrace.format.csv.CsvFormat,
      dev.millrace.format.npy.NpyFormat,
      dev.millrace.format.text.TextFormat,
      dev.millrace.format.tfrecord.TfRecordFormat,
      dev.millrace.format.tokens.FlatFormat.Int32,
      dev.millrace.format.tokens.FlatFormat.UInt16,
      dev.millrace.format.tokens.FlatFormat.UInt32,
      dev.millrace.format.tokens.MegatronFormat;
}
