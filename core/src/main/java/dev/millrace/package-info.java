/// Lazy, parallel, reproducible input pipelines. Start at [dev.millrace.Dataset].
@NullMarked
package dev.millrace;

import org.jspecify.annotations.NullMarked;
