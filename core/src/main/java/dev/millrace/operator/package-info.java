/// One file for each operator: its plan and its cursor. Internal.
///
/// Each says how it resumes. *Exact* restores from its numbers alone, *replayed* rebuilds its state
/// by reading again, and *refused* cannot resume.
@NullMarked
package dev.millrace.operator;

import org.jspecify.annotations.NullMarked;
