/// The child process that runs pipelines for the Python package. `docs/architecture.md` describes
/// the protocol.
@NullMarked
package dev.millrace.python;

import org.jspecify.annotations.NullMarked;
