/// Amazon S3 and the like, as `s3://` paths.
@NullMarked
package dev.millrace.s3;

import org.jspecify.annotations.NullMarked;
