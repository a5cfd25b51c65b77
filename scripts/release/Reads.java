import dev.millrace.tensor.Feature;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;

void main(String[] args) {
  IO.println(TfRecords.read(args[0] + "/train-*").map(Examples.parser(Feature.int64("label"))).count());
}
