package dev.millrace.s3;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.utils.BinaryUtils;
import software.amazon.awssdk.utils.Md5Utils;

/// Where a service or a bucket differs from Amazon's usual S3.
///
/// @param endpoint the server's address, or empty for Amazon's
record Dialect(String endpoint, String bucket) {
  static final int MOST_PARTS = 10_000;

  private static final int FIRST_PART = 8 << 20;

  /// Parts double after this many, so that an upload holds 1.3 TB.
  private static final int PARTS_OF_A_SIZE = 1500;

  /// Cloudflare R2 needs parts of one size. With this one, an upload holds 335 GB.
  private static final int R2_PART = 32 << 20;

  /// Returns the size of a part, which are numbered from 1.
  int partSize(int number) {
    return endpoint.contains(".r2.cloudflarestorage.com")
        ? R2_PART
        : FIRST_PART << ((number - 1) / PARTS_OF_A_SIZE);
  }

  /// Returns the prefix to list for the keys that start with `key`. S3 Express takes only folders.
  String prefixOf(String key) {
    return isExpress() ? key.substring(0, key.lastIndexOf('/') + 1) : key;
  }

  /// Returns the `Content-MD5` of an upload. Object Lock needs a checksum, and this is the one that
  /// other makers' servers know too. S3 Express alone refuses it.
  @Nullable String checksum(ByteBuffer bytes) {
    return isExpress() ? null : Md5Utils.md5AsBase64(BinaryUtils.copyRemainingBytesFrom(bytes));
  }

  private boolean isExpress() {
    return bucket.endsWith("--x-s3") || bucket.endsWith("--xa-s3");
  }
}
