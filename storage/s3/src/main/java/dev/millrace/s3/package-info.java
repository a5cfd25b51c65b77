/// Amazon S3 and its kin, as `s3://` paths.
@NullMarked
package dev.millrace.s3;

import org.jspecify.annotations.NullMarked;
