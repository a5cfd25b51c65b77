/// Tracks which records an epoch should deliver, and which it did.
@NullMarked
package dev.millrace.engine.audit;

import org.jspecify.annotations.NullMarked;
