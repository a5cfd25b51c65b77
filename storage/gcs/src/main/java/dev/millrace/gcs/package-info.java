/// Google Cloud Storage, as `gs://` paths.
@NullMarked
package dev.millrace.gcs;

import org.jspecify.annotations.NullMarked;
