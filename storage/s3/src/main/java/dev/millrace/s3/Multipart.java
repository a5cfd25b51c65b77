package dev.millrace.s3;

import dev.millrace.remote.Location;
import dev.millrace.remote.Retries;
import dev.millrace.storage.PendingFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.CompletedPart;

/// An upload in parts, which is aborted unless it is committed.
final class Multipart extends PendingFile {
  private static final int FIRST_SIZE = 8 << 20;

  /// Parts double after this many, so that the 10,000 that S3 allows hold 1.5 TB.
  private static final int PARTS_OF_A_SIZE = 1500;

  private final Connection connection;
  private final Retries retries;
  private final Location object;
  private final String id;
  private final List<CompletedPart> parts = new ArrayList<>();
  private ByteBuffer part = ByteBuffer.allocate(FIRST_SIZE);
  private boolean ended;

  Multipart(Connection connection, Retries retries, Location object) throws IOException {
    this.connection = connection;
    this.retries = retries;
    this.object = object;
    this.id =
        retries
            .get(() ->
                connection.call(s3 ->
                    s3.createMultipartUpload(
                        request -> request.bucket(object.bucket()).key(object.key()))))
            .uploadId();
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    for (int done = 0; done < length; ) {
      if (!part.hasRemaining()) {
        send();
      }
      int count = Math.min(length - done, part.remaining());
      part.put(bytes, from + done, count);
      done += count;
    }
  }

  private void send() throws IOException {
    int number = parts.size() + 1;
    RequestBody body = RequestBody.fromRemainingByteBuffer(part.flip());
    String tag =
        retries
            .get(() ->
                connection.call(s3 ->
                    s3.uploadPart(
                        request ->
                            request
                                .bucket(object.bucket())
                                .key(object.key())
                                .uploadId(id)
                                .partNumber(number),
                        body)))
            .eTag();
    parts.add(CompletedPart.builder().partNumber(number).eTag(tag).build());
    part = number % PARTS_OF_A_SIZE == 0 ? ByteBuffer.allocate(2 * part.capacity()) : part.clear();
  }

  @Override
  public void commit() throws IOException {
    send();
    retries.run(() ->
        connection.call(s3 ->
            s3.completeMultipartUpload(request ->
                request
                    .bucket(object.bucket())
                    .key(object.key())
                    .uploadId(id)
                    .multipartUpload(all -> all.parts(parts)))));
    ended = true;
  }

  @Override
  public void close() {
    try {
      if (!ended) {
        ended = true;
        connection.call(s3 ->
            s3.abortMultipartUpload(
                request -> request.bucket(object.bucket()).key(object.key()).uploadId(id)));
      }
    } catch (IOException e) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.WARNING,
              "the parts of "
                  + object
                  + " stay until a lifecycle rule removes them: "
                  + e.getMessage());
    }
  }
}
