package dev.millrace.train.cluster;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/// The workers that the variable `TF_CONFIG` names.
///
/// @param addresses each worker's `host:port`, the chief's first
/// @param worker this process's index among them
public record TfConfig(List<String> addresses, int worker) {
  /// The roles that train, in the order in which their tasks are numbered.
  private static final List<String> ROLES = List.of("chief", "master", "worker");

  /// Reads the variable's text, which may be empty.
  public static TfConfig parse(String json) {
    JsonNode config;
    try {
      config = new ObjectMapper().readTree(json);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("TF_CONFIG is not JSON: " + e.getOriginalMessage(), e);
    }
    JsonNode cluster = config.path("cluster");
    String ownRole = config.path("task").path("type").asText("");
    String ownIndex = config.path("task").path("index").asText("0");
    if (config.has("sparseCluster") || isSparse(cluster)) {
      throw new IllegalArgumentException(
          "TF_CONFIG is sparse: it does not list all the workers. Millrace needs a fixed set of them, so switch enableDynamicWorker off");
    }
    var addresses = new ArrayList<String>();
    int worker = -1;
    for (String role : ROLES) {
      for (int index = 0; index < cluster.path(role).size(); index++) {
        worker =
            role.equals(ownRole) && ownIndex.equals(String.valueOf(index))
                ? addresses.size()
                : worker;
        JsonNode tasks = cluster.path(role);
        addresses.add(
            (tasks.isArray() ? tasks.path(index) : tasks.path(String.valueOf(index))).asText());
      }
    }
    if (!cluster.path("ps").isEmpty()
        || ownRole.equals("evaluator")
        || (!addresses.isEmpty() && worker < 0)) {
      throw new IllegalArgumentException(
          "TF_CONFIG must name this task among the cluster's chief and workers, and have no parameter servers; the task is "
              + ownRole
              + "/"
              + ownIndex);
    }
    return new TfConfig(addresses, worker);
  }

  /// A sparse list is a map that holds only the task itself, or has gaps.
  private static boolean isSparse(JsonNode cluster) {
    JsonNode workers = cluster.path("worker");
    return workers.isObject()
        && ((workers.size() == 1 && cluster.size() == 1)
            || IntStream.range(0, workers.size())
                .anyMatch(index -> !workers.has(String.valueOf(index))));
  }
}
