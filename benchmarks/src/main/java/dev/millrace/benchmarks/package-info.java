/// The benchmarks behind `docs/performance.md`.
@NullMarked
package dev.millrace.benchmarks;

import org.jspecify.annotations.NullMarked;
