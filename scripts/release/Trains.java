import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.Fit;
import dev.millrace.train.Layer;
import dev.millrace.train.Loss;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.Optimizer;
import dev.millrace.train.Sequential;

void main(String[] args) {
  var strategy = MirroredStrategy.onCpus(2);
  var batches =
      TfRecords.read(args[0] + "/train-*")
          .map(Examples.parser(ImageFolder.IMAGE, ImageFolder.LABEL))
          .map(Images.decoder("image").resize(8, 8).rescale(1 / 255.0))
          .batch(strategy.globalBatchSize(16))
          .take(2);
  var model =
      Sequential.of(Layer.flatten(), Layer.dense(10))
          .compile(Optimizer.adam(), Loss.SPARSE_CATEGORICAL_CROSSENTROPY_FROM_LOGITS);
  try (var trainer = strategy.trainer(model)) {
    IO.println(trainer.fit(batches, ImageFolder.LABEL, Fit.epochs(1)).getFirst().training().score().examples());
  }
}
