/// Datasets on disk: `save`, `load` and the disk cache. Internal. `docs/formats.md` describes the
/// file format.
@NullMarked
package dev.millrace.stored;

import org.jspecify.annotations.NullMarked;
