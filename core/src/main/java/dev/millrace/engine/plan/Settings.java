package dev.millrace.engine.plan;

import dev.millrace.engine.threads.CpuPool;
import dev.millrace.engine.tuning.Clock;

/// How a plan is run. Only `seed` may change the output.
///
/// @param budget the bytes that all buffers may take together
/// @param maxChunk the most elements in a chunk
public record Settings(
    long seed, long budget, CpuPool pool, int maxChunk, boolean rewrites, Clock clock) {
  public static final Settings DEFAULT =
      new Settings(
          0, Runtime.getRuntime().maxMemory() / 2, CpuPool.SHARED, 4096, true, Clock.SYSTEM);

  public Settings withSeed(long value) {
    return new Settings(value, budget, pool, maxChunk, rewrites, clock);
  }

  public Settings withBudget(long value) {
    return new Settings(seed, value, pool, maxChunk, rewrites, clock);
  }
}
