package dev.millrace.engine.plan;

/// The name of a stage that calls a user's function.
///
/// @param id see [Plan#id]
/// @param label the name for people, which says where the function was written
public record StageName(String id, String label) {
  public static StageName of(String id) {
    return new StageName(id, id);
  }
}
