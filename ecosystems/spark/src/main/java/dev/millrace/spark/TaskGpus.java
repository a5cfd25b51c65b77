package dev.millrace.spark;

import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;

/// The GPUs that Spark has given to a task.
final class TaskGpus {
  private TaskGpus() {}

  /// Returns TensorFlow's numbers for them, or none if Spark does not deal GPUs out.
  static List<Integer> of(TaskContext context) {
    ResourceInformation given = context.resourcesJMap().get("gpu");
    return given == null
        ? List.of()
        : numbers(
            List.of(given.addresses()), System.getenv().getOrDefault("CUDA_VISIBLE_DEVICES", ""));
  }

  /// TensorFlow counts only the visible GPUs. A discovery script may name those by their own
  /// addresses, or count them too.
  static List<Integer> numbers(List<String> addresses, String visible) {
    List<String> seen = List.of(visible.split(",", -1));
    if (seen.containsAll(addresses)) {
      return addresses.stream().map(seen::indexOf).distinct().toList();
    }
    if (!addresses.stream()
        .allMatch(address ->
            address.matches("\\d{1,4}")
                && (visible.isEmpty() || Integer.parseInt(address) < seen.size()))) {
      throw new IllegalArgumentException(
          "Spark gave this task the GPUs "
              + addresses
              + ", which are not among CUDA_VISIBLE_DEVICES="
              + visible);
    }
    return addresses.stream().map(Integer::valueOf).distinct().toList();
  }
}
