/// The storage contract and a fake object store, for tests and benchmarks.
@NullMarked
package dev.millrace.testing;

import org.jspecify.annotations.NullMarked;
