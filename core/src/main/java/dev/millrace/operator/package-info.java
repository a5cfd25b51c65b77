/// One file for each operator, with its plan and its cursor.
///
/// Each says how it resumes from a checkpoint. Some restore their state from a few numbers, some
/// replay part of their input to rebuild it, and a few refuse.
@NullMarked
package dev.millrace.operator;

import org.jspecify.annotations.NullMarked;
